import { Paper } from "@mantine/core";
import { Navigate, useParams } from "react-router";
import { LinkTabs } from "../ui/LinkTabs";
import { PageHeader } from "../ui/PageHeader";
import { useRemembered } from "../ui/useRemembered";
import { ExpressionTester } from "./ExpressionTester";
import { Hl7Dictionary } from "./Hl7Dictionary";
import { NodeLookup } from "./NodeLookup";

const TOOLS = [
  { id: "node-lookup", label: "Node Lookup" },
  { id: "hl7-dictionary", label: "HL7 dictionary" },
  { id: "cron", label: "Cron", kind: "cron" },
  { id: "date-format", label: "Date formats", kind: "dateFormat" },
  { id: "regex", label: "Regular expressions", kind: "regex" },
] as const;

export function ToolsPage() {
  const { toolId } = useParams();
  // A path's filter or a pattern can name a patient, so neither goes in the address.
  const [value, onChange] = useRemembered(`tool ${toolId}`, "");
  const tool = TOOLS.find((each) => each.id === toolId);
  if (!tool) return <Navigate to="/tools/node-lookup" replace />;
  return (
    <>
      <PageHeader title="Tools" help="console/tools" />
      <LinkTabs
        label="Tools"
        tabs={TOOLS.map(({ id, label }) => ({ to: `/tools/${id}`, label }))}
      />
      {tool.id === "node-lookup" && <NodeLookup path={value} onChange={onChange} />}
      {tool.id === "hl7-dictionary" && <Hl7Dictionary path={value} onChange={onChange} />}
      {"kind" in tool && (
        <Paper withBorder p="md" maw={754}>
          <ExpressionTester key={tool.id} kind={tool.kind} value={value} onChange={onChange} />
        </Paper>
      )}
    </>
  );
}
