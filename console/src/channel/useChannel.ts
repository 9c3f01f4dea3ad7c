import { useOutletContext } from "react-router";
import { useApi } from "../api/hooks";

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

/** The channel's page keeps this fresh. */
export function useStatus(channelId: string) {
  return useApi("get_status", { channelId }, { refetchOnMount: false });
}
