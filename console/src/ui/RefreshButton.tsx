import { IconRefresh } from "@tabler/icons-react";
import type { Operation } from "../api/client";
import { queryClient } from "../api/hooks";
import { BusyButton } from "./BusyButton";

/** For lists that are not live, since each reading is audited. It goes back to the first page. */
export function RefreshButton({ of }: { of: Operation }) {
  return (
    <BusyButton
      leftSection={<IconRefresh size={14} />}
      onClick={() => queryClient.resetQueries({ queryKey: [of] })}
    >
      Refresh
    </BusyButton>
  );
}
