import { Alert } from "@mantine/core";
import { type Problem, wording } from "./problems";

/** For problems that have no field of their own. */
export function ProblemNote({ problems }: { problems: Problem[] }) {
  if (problems.length === 0) return null;
  return (
    <Alert color="red" p="xs" flex="none" role="status">
      {[...new Set(problems.map(wording))].map((text) => (
        <div key={text}>{text}</div>
      ))}
    </Alert>
  );
}
