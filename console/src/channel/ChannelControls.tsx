import { IconPlayerPause, IconPlayerPlay, IconPlayerStop } from "@tabler/icons-react";
import type { Schemas } from "../api/client";
import { useCan } from "../session/session";
import { BusyButton } from "../ui/BusyButton";
import { controlChannels } from "./control";

export type Status = Schemas["ChannelStatus"];

export const CONTROLS = [
  { action: "start", label: "Start", icon: IconPlayerPlay, from: ["stopped", "paused"] },
  { action: "pause", label: "Pause", icon: IconPlayerPause, from: ["started"] },
  { action: "stop", label: "Stop", icon: IconPlayerStop, from: ["started", "paused"] },
] as const;

/** Each button acts on those of the channels that it applies to. */
export function ChannelControls({ channels }: { channels: Status[] }) {
  const can = useCan();
  return CONTROLS.map(({ action, label, icon: Picture, from }) => {
    const ids = channels
      .filter((each) => can("manage", each.zone) && from.some((state) => state === each.state))
      .map((each) => each.id);
    return (
      ids.length > 0 && (
        <BusyButton
          key={action}
          leftSection={<Picture size={14} />}
          onClick={() => controlChannels(ids, action)}
        >
          {channels.length > 1 ? `${label} ${ids.length}` : label}
        </BusyButton>
      )
    );
  });
}
