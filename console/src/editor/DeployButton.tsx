// Saves, shows what would go live, and deploys.
import { Button, Group, Modal, Stack, Text } from "@mantine/core";
import { IconRocket } from "@tabler/icons-react";
import { useState } from "react";
import { refresh } from "../api/hooks";
import { controlChannels } from "../channel/control";
import { BusyButton } from "../ui/BusyButton";
import { Undeployed } from "./ChangesView";
import { useStatus } from "./revisions";
import type { Editing } from "./Workbench";

export function DeployButton({
  channelId,
  dirty,
  save,
}: Pick<Editing, "dirty" | "save"> & { channelId: string }) {
  const status = useStatus(channelId);
  const [opened, setOpened] = useState(false);
  const review = async () => {
    if (!dirty) await refresh("get_status");
    setOpened(await save());
  };
  const deploy = async () => {
    await controlChannels([channelId], "deploy");
    setOpened(false);
  };
  const isBehind = status?.undeployedChanges;
  return (
    <>
      <BusyButton
        variant={isBehind && !dirty ? "filled" : "default"}
        leftSection={<IconRocket size={14} />}
        onClick={review}
      >
        {dirty ? "Save and deploy…" : "Deploy…"}
      </BusyButton>
      <Modal
        opened={opened}
        onClose={() => setOpened(false)}
        title={`Deploy ${channelId}?`}
        size={status?.deployedRevision ? 760 : "md"}
      >
        <Stack gap="sm">
          <Text size="sm">
            {status?.deployedRevision
              ? "The saved revision takes over, and no message is lost. If it cannot start, the old one keeps running."
              : "The channel starts, and handles live messages from now on."}
          </Text>
          {status?.deployedRevision && <Undeployed channelId={channelId} />}
          <Group justify="end" gap="xs">
            <Button variant="default" onClick={() => setOpened(false)}>
              Cancel
            </Button>
            <BusyButton variant="filled" onClick={deploy}>
              Deploy
            </BusyButton>
          </Group>
        </Stack>
      </Modal>
    </>
  );
}
