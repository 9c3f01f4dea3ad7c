// Deploying, starting and stopping a channel, and steering its destinations.
import { type Arguments, call } from "../api/client";
import { refresh } from "../api/hooks";
import { confirm } from "../ui/confirm";
import { notifyDone, notifyError } from "../ui/notify";
import { count } from "../ui/words";

export type Action = Arguments<"control_channel">["action"];

const DONE: Record<Action, string> = {
  deploy: "Deployed",
  start: "Started",
  stop: "Stopped",
  pause: "Paused",
  resume: "Resumed",
  retry: "Retrying",
  skip: "Skipped a message of",
};

const STOPS = "Senders are turned away, and queued messages wait until the next start.";
const PAUSES = "No more messages are received. The queues go on draining.";

/** Whether it was done. A refusal is shown. */
async function control(args: Arguments<"control_channel">) {
  try {
    await call("control_channel", args);
    return true;
  } catch (error) {
    notifyError(error as Error, `Cannot ${args.action} ${args.nodeId ?? args.channelId}`);
    return false;
  }
}

export async function controlChannels(ids: string[], action: Action) {
  const name = (some: string[]) => (some.length === 1 ? some[0] : count(some.length, "channel"));
  if (action === "stop" || (action === "pause" && ids.length > 1)) {
    const verb = action === "stop" ? "Stop" : "Pause";
    const body = action === "stop" ? STOPS : PAUSES;
    if (!(await confirm({ title: `${verb} ${name(ids)}?`, body, action: verb }))) return false;
  }
  const done: string[] = [];
  for (const channelId of ids) if (await control({ channelId, action })) done.push(channelId);
  await refresh("get_status", "list_revisions");
  if (done.length) notifyDone(`${DONE[action]} ${name(done)}.`);
  return done.length === ids.length;
}

export async function controlDestination(channelId: string, nodeId: string, action: Action) {
  const question = {
    title: `Skip the message that holds up ${nodeId}?`,
    body: "It is left in the error queue, where you can resubmit or discard it. Later ones overtake it.",
    action: "Skip",
  };
  if (action === "skip" && !(await confirm(question))) return;
  if (await control({ channelId, nodeId, action })) notifyDone(`${DONE[action]} ${nodeId}.`);
  await refresh("get_status");
}
