// A channel's editor.
import { useChannel } from "../channel/useChannel";
import { type Json, listOf, objectOf, textOf } from "../forms/json";
import { type Problem, positionIn } from "../forms/problems";
import { SOURCE } from "../graph/links";
import { Loaded } from "../ui/ErrorNote";
import { ChannelSettings } from "./ChannelSettings";
import { DeployButton } from "./DeployButton";
import { GraphEditor } from "./GraphEditor";
import { useDraft } from "./useDraft";
import { Workbench } from "./Workbench";

export function EditorTab() {
  const { channelId } = useChannel();
  return (
    <Loaded query={useDraft("channel", channelId)}>
      {(draft) => (
        <Workbench
          draft={draft}
          views={{
            Graph: GraphEditor,
            Settings: ChannelSettings,
          }}
          actions={(editing) =>
            !editing.readOnly && <DeployButton channelId={channelId} {...editing} />
          }
          placeOf={placeOf}
        />
      )}
    </Loaded>
  );
}

function placeOf({ path: [key, step] }: Problem, channel: Json) {
  if (key !== SOURCE && key !== "nodes") return "?view=settings";
  const nodes = listOf(channel.nodes);
  const node = key === SOURCE ? SOURCE : textOf(objectOf(nodes[positionIn(nodes, step)]).id);
  return node ? `?${new URLSearchParams({ node })}` : "?view=yaml";
}
