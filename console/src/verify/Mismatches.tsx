import { Stack, Table, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { CopyLine } from "../ui/CopyLine";
import { Side } from "../viewer/ChangeTable";

/** Each way in which a sample's run differs from what it expects. */
export function Mismatches({ mismatches }: { mismatches: Schemas["Mismatch"][] }) {
  const [lacking] = mismatches.filter((each) => each.stub);
  if (lacking) {
    return (
      <Stack gap="xs" p="sm">
        <Text size="sm">{lacking.text}:</Text>
        <CopyLine text={`stubs: ${lacking.stub}`} />
      </Stack>
    );
  }
  return (
    <Table layout="fixed" verticalSpacing={5} horizontalSpacing="sm" aria-label="Differences">
      <Table.Thead>
        <Table.Tr>
          <Table.Th w="40%">Difference</Table.Th>
          <Table.Th>Expected</Table.Th>
          <Table.Th>Actual</Table.Th>
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {mismatches.map(({ place, text, expected, actual }) => {
          const hasSides = expected != null || actual != null;
          return (
            <Table.Tr key={`${place} ${text}`} style={{ verticalAlign: "baseline" }}>
              <Table.Td colSpan={hasSides ? 1 : 3} fz={13} style={{ overflowWrap: "anywhere" }}>
                {text}
              </Table.Td>
              {hasSides && (
                <>
                  <Side text={expected} other={actual} mark="ins" />
                  <Side text={actual} other={expected} mark="del" />
                </>
              )}
            </Table.Tr>
          );
        })}
      </Table.Tbody>
    </Table>
  );
}
