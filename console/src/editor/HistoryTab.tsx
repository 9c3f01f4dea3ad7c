import { useChannel } from "../channel/useChannel";
import { History } from "./History";

export function HistoryTab() {
  const { channelId, canEdit } = useChannel();
  return <History kind="channel" id={channelId} canEdit={canEdit} />;
}
