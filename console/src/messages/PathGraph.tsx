import type { Result } from "../api/client";
import { useApi } from "../api/hooks";
import { ChannelGraph } from "../graph/ChannelGraph";
import { Loaded } from "../ui/ErrorNote";

interface Props {
  channelId: string;
  history: Result<"get_message_history">;
  failed?: string;
}

/** The nodes that a message passed, in the revision that it ran under. */
export default function PathGraph({ channelId, history, failed }: Props) {
  const query = useApi("open_object", { kind: "channel", id: channelId, at: history.revision });
  return (
    <Loaded query={query}>
      {({ object }) => <ChannelGraph channel={object} visited={history.path} failed={failed} />}
    </Loaded>
  );
}
