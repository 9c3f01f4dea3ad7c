import { Alert, Anchor } from "@mantine/core";
import { Link } from "react-router";
import { addressOf } from "../library/addresses";
import { useHasUnsaved } from "./useDraft";

/** For a tab that runs the saved channel. */
export function UnsavedNote({ channelId }: { channelId: string }) {
  if (!useHasUnsaved("channel", channelId)) return null;
  return (
    <Alert color="yellow" p="xs" mb="xs" flex="none">
      This runs what is saved, without{" "}
      <Anchor component={Link} to={addressOf("channel", channelId)} inherit underline="always">
        your unsaved changes
      </Anchor>
      .
    </Alert>
  );
}
