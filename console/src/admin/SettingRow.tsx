// One setting. A switch takes effect at once; what is typed waits for Save.
import "./settings.css";
import { Button, Group, Switch, Text, TextInput } from "@mantine/core";
import { useId, useState } from "react";
import type { Schemas } from "../api/client";
import { useAction } from "../api/hooks";
import { noteSessionChanged } from "../session/key";
import { confirm } from "../ui/confirm";
import { ErrorNote } from "../ui/ErrorNote";
import { notifyDone } from "../ui/notify";
import { number, sentence } from "../ui/words";

export type Setting = Schemas["Setting"];

const MIB = 1024 * 1024;

/** "limits.messageBytes" is "Message bytes". */
function titleOf(key: string) {
  const words = key.replace(/.*\./, "").replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return words.charAt(0).toUpperCase() + words.slice(1);
}

function inWords(key: string, value: Setting["value"]) {
  if (typeof value === "boolean") return value ? "on" : "off";
  if (typeof value === "string") return value || "none";
  return key.endsWith("Bytes") && value % MIB === 0 ? `${number(value / MIB)} MiB` : number(value);
}

interface Props {
  setting: Setting;
  title?: string;
  /** What the person must accept before a switch goes on. */
  warning?: string;
}

export function SettingRow({ setting, title = titleOf(setting.key), warning }: Props) {
  const { key, value, description } = setting;
  const id = useId();
  const [typed, setTyped] = useState<string>();
  const save = useAction("set_setting", {
    refreshes: ["describe_settings"],
    showsError: true,
    onSuccess: () => {
      notifyDone(`Saved ${key}.`);
      noteSessionChanged();
    },
  });
  const turn = async (on: boolean) => {
    const question = { title: `${title}?`, body: warning, action: "Turn on", danger: true };
    if (!on || !warning || (await confirm(question))) save.mutate({ key, value: on });
  };
  const isChanged = typed !== undefined && typed !== String(value);
  const problem = save.error?.refusal.problems[0];
  return (
    <form
      className="setting"
      onSubmit={(event) => {
        event.preventDefault();
        const isNumber = typeof value === "number" && /^\s*-?\d+(\.\d+)?\s*$/.test(typed ?? "");
        if (isChanged) save.mutate({ key, value: isNumber ? Number(typed) : typed });
      }}
    >
      <div>
        <Text component="label" htmlFor={id} size="sm" fw={600}>
          {title}
        </Text>{" "}
        <Text span size="xs" c="dimmed" ff="monospace" ml={4}>
          {key}
        </Text>
        <Text size="xs" c="dimmed" id={`${id}-help`}>
          {description} By default {inWords(key, setting.default)}.
        </Text>
      </div>
      {typeof value === "boolean" ? (
        <Switch
          id={id}
          ml="auto"
          color={warning ? "red" : undefined}
          aria-describedby={`${id}-help`}
          checked={value}
          onChange={(event) => turn(event.target.checked)}
        />
      ) : (
        <Group gap="xs" wrap="nowrap" align="flex-start">
          <TextInput
            id={id}
            size="xs"
            flex={1}
            rightSectionWidth={76}
            rightSection={
              !isChanged && key.endsWith("Bytes") && <small>{inWords(key, value)}</small>
            }
            value={typed ?? String(value)}
            error={problem && sentence([problem.cause, problem.remedy].filter(Boolean).join("; "))}
            onChange={(event) => {
              setTyped(event.target.value);
              save.reset();
            }}
          />
          {isChanged && (
            <Button type="submit" flex="none">
              Save
            </Button>
          )}
        </Group>
      )}
      {(!problem || typeof value === "boolean") && <ErrorNote error={save.error} />}
    </form>
  );
}
