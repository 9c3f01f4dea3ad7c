import { Alert, Badge, Group, Text } from "@mantine/core";
import { IconAlertCircle } from "@tabler/icons-react";
import type { Schemas } from "../api/client";
import { count } from "../ui/words";
import "../viewer/viewer.css";

type Failure = Schemas["MessageError"];

/** Where and why a message failed, in a test or in the live channel. */
export function FailureNote({ failure }: { failure: Failure }) {
  const facts = Object.entries({
    ACK: failure.ackCode,
    "Error code": failure.errorCode,
    Field: failure.errorField,
    HTTP: failure.httpStatus,
    SQLSTATE: failure.sqlState,
  }).filter(([, value]) => value);
  return (
    <Alert color="red" icon={<IconAlertCircle size={18} />} p="xs" flex="none">
      <Group gap="xs">
        <Text size="sm">
          <b>Failed at {placeOf(failure)}.</b> {failure.explanation}
          {(failure.attempts ?? 0) > 1 && ` It was tried ${count(failure.attempts ?? 0, "time")}.`}
        </Text>
        {facts.map(([name, value]) => (
          <Badge key={name} color="red" variant="outline">
            {name} {value}
          </Badge>
        ))}
      </Group>
      {failure.text && (
        <Text className="content pane-body" component="div" fz={12} mt={4} mah={110} tabIndex={0}>
          {failure.text.replace(/\r\n?/g, "\n")}
          {failure.stack && (
            <details>
              <summary>Stack</summary>
              {failure.stack}
            </details>
          )}
        </Text>
      )}
    </Alert>
  );
}

function placeOf({ node, function: position, line, column }: Failure) {
  const parts = [
    node,
    typeof position === "number" && `function ${position + 1}`,
    line && `line ${line}`,
    column && `column ${column}`,
  ];
  return parts.filter(Boolean).join(", ");
}
