// The most that a site lets its Hub do.
import { Alert, Checkbox, Group, Radio, SegmentedControl, Stack, Text } from "@mantine/core";
import type { Arguments } from "../api/client";
import { useApi } from "../api/hooks";

type Given = Arguments<"set_hub_ceiling">;
export type Ceiling = { [Key in keyof Given]-?: NonNullable<Given[Key]> };

const LEVELS = [
  ["read", "Read", "See channels, their scripts, their status and their errors."],
  ["manage", "Manage", "Also start and stop channels, and resubmit or discard failed messages."],
  ["full", "Full", "Also change, test, deploy and delete channels."],
] as const;

interface Props {
  value: Ceiling;
  onChange: (ceiling: Ceiling) => void;
}

export function CeilingFields({ value, onChange }: Props) {
  const zones = useApi("list_zones", {}).data?.zones ?? [];
  const allow = (zone: string, right: string) => {
    const rights = Object.entries({ ...value.zones, [zone]: right });
    const allowed = Object.fromEntries(rights.filter(([, each]) => each !== "none"));
    onChange({ ...value, zones: allowed as Ceiling["zones"] });
  };
  return (
    <Stack gap="sm">
      <Radio.Group
        label="Highest access"
        value={value.access}
        onChange={(access) => onChange({ ...value, access: access as Ceiling["access"] })}
      >
        <Stack gap={6} mt={6}>
          {LEVELS.map(([level, label, description]) => (
            <Radio key={level} value={level} label={label} description={description} />
          ))}
        </Stack>
      </Radio.Group>
      {value.access === "full" && (
        <Alert color="yellow" p="xs" role="note">
          Full access runs scripts. With it the Hub's users can infer or send whatever a script can
          reach, patient data included, even while the content switch is off.
        </Alert>
      )}
      <Checkbox
        label="All zones"
        description="Later ones too. The Hub's administrators can then also read the engine's log."
        checked={value.allZones}
        onChange={(event) => onChange({ ...value, allZones: event.target.checked, zones: {} })}
      />
      {!value.allZones &&
        zones.map((zone) => (
          <Group key={zone} justify="space-between" wrap="nowrap" maw={460}>
            <Text size="sm" truncate>
              Zone <b>{zone}</b>
            </Text>
            <SegmentedControl
              size="xs"
              flex="none"
              tt="capitalize"
              aria-label={`The most in ${zone}`}
              data={["none", "view", "manage", "edit"]}
              value={Object.hasOwn(value.zones, zone) ? value.zones[zone] : "none"}
              onChange={(right) => allow(zone, right)}
            />
          </Group>
        ))}
    </Stack>
  );
}
