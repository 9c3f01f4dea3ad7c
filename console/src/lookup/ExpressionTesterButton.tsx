import { IconFlask } from "@tabler/icons-react";
import { ExpressionTester } from "./ExpressionTester";
import { EXPRESSIONS, type ExpressionKind } from "./expressions";
import { type Picking, ToolButton } from "./ToolButton";

export function ExpressionTesterButton({ kind, ...picking }: Picking & { kind: ExpressionKind }) {
  const title = `Try the ${EXPRESSIONS[kind].name.toLowerCase()}`;
  return (
    <ToolButton icon={IconFlask} title={title} width={720} {...picking}>
      {(draft, setDraft) => <ExpressionTester kind={kind} value={draft} onChange={setDraft} />}
    </ToolButton>
  );
}
