import { Alert, type AlertProps, Center, Loader } from "@mantine/core";
import { IconAlertCircle } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { sentence } from "./words";

/** Shows nothing while there is no error. */
export function ErrorNote({ error, ...rest }: { error: Error | null | undefined } & AlertProps) {
  if (!error) return null;
  return (
    <Alert color="red" icon={<IconAlertCircle size={18} />} p="xs" flex="none" {...rest}>
      <span style={{ whiteSpace: "pre-wrap" }}>{sentence(error.message)}</span>
    </Alert>
  );
}

interface Props<Data> {
  query: { data: Data | undefined; error: Error | null };
  children: (data: Data) => ReactNode;
}

/** A query's data once it is there. If a later fetch fails, the error stands above the old data. */
export function Loaded<Data>({ query, children }: Props<Data>) {
  return (
    <>
      <ErrorNote error={query.error} mb="sm" />
      {query.data !== undefined && children(query.data)}
      {query.data === undefined && !query.error && (
        <Center py={56} role="status" aria-label="Loading">
          <Loader size="sm" />
        </Center>
      )}
    </>
  );
}
