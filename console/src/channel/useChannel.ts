import { useOutletContext } from "react-router";

export interface OpenChannel {
  channelId: string;
  zone: string;
  canManage: boolean;
  canEdit: boolean;
}

/** The channel whose tab this is. */
export function useChannel() {
  return useOutletContext<OpenChannel>();
}
