import { Text } from "@mantine/core";
import "../viewer/viewer.css";

const COLOURS: Record<string, string> = { warn: "yellow", warning: "yellow", error: "red" };

/** What scripts logged about one message. */
export function LogLines({ lines }: { lines: { level: string; text?: string | null }[] }) {
  return (
    <Text
      className="content pane-body"
      component="div"
      role="log"
      aria-label="Log"
      tabIndex={0}
      fz={12}
      mah={110}
    >
      {lines.map((line, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: lines are only ever added
        <div key={at}>
          <Text span inherit c={COLOURS[line.level] ?? "dimmed"}>
            {line.level.padEnd(6)}
          </Text>
          {line.text}
        </div>
      ))}
    </Text>
  );
}
