import { IconCircleCheck } from "@tabler/icons-react";
import { useState } from "react";
import { call } from "../api/client";
import { refresh } from "../api/hooks";
import { useChannel } from "../channel/useChannel";
import { OUTDATED_BY_SAMPLES } from "../samples/outdated";
import { BusyButton } from "../ui/BusyButton";
import { confirm } from "../ui/confirm";
import { notifyError } from "../ui/notify";
import { Expectations } from "./Expectations";

const REPLACING = {
  title: "Replace what this sample expects?",
  body: "From now on it expects all that the saved channel makes of it. The old expectations are not kept.",
  action: "Replace",
};

/** Makes what the saved channel does with a sample its expectation, and then shows that. */
export function ApproveButton({ sampleId }: { sampleId: string }) {
  const { channelId } = useChannel();
  const [isApproved, setApproved] = useState(false);

  async function approve() {
    const { samples, revision } = await call("list_samples", { channelId });
    const hasExpect = samples.some((each) => each.id === sampleId && each.hasExpect);
    if (hasExpect && !(await confirm(REPLACING))) return;
    await call("approve_output", { channelId, sampleId, revision });
    setApproved(true);
    await refresh(...OUTDATED_BY_SAMPLES);
  }

  return (
    <>
      <BusyButton
        variant="light"
        leftSection={<IconCircleCheck size={14} />}
        onClick={() => approve().catch((error) => notifyError(error, "Cannot approve it"))}
      >
        Approve this output
      </BusyButton>
      {isApproved && (
        <Expectations sampleId={sampleId} isJustApproved onClose={() => setApproved(false)} />
      )}
    </>
  );
}
