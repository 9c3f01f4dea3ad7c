// Resubmits or discards errors, after saying how many and what will follow.
import { useMutation } from "@tanstack/react-query";
import { type Arguments, call } from "../api/client";
import { refresh } from "../api/hooks";
import { confirm } from "../ui/confirm";
import { notifyDone, notifyError } from "../ui/notify";
import { count } from "../ui/words";
import { VIEWS } from "../viewer/viewed";

export type Resolution = Arguments<"resolve_errors">;

export function useResolving() {
  return useMutation({ mutationFn: resolve, onError: (error) => notifyError(error) });
}

async function resolve(asked: Resolution) {
  const chosen = asked.messageIds ? asked : await upToNow(asked);
  const found = await call("resolve_errors", { ...chosen, dryRun: true });
  if (found.count === 0) {
    await refreshMessages();
    throw new Error("none of these is in the error queue any more");
  }
  if (!(await agrees(asked.action, found))) return;
  const done = await call("resolve_errors", { ...chosen, outOfOrder: found.overtaken > 0 });
  const verb = asked.action === "discard" ? "Discarded" : "Resubmitted";
  notifyDone(`${verb} ${count(done.count, "message")}.`);
  await followRerun(asked.channelId);
}

/** A yes is for the messages that were counted, and not for those that arrive meanwhile. */
async function upToNow(asked: Resolution): Promise<Resolution> {
  const { channelId, errorKind, errorNode } = asked;
  const group = { channelId, errorKind, errorNode, queue: "error", limit: 1 } as const;
  const [newest] = (await call("search_messages", group)).matches;
  return { ...asked, to: new Date(newest ? Date.parse(newest.receivedAt) + 2 : 0).toISOString() };
}

export async function agrees(
  action: Resolution["action"],
  found: { count: number; overtaken: number },
) {
  const messages = count(found.count, "message");
  if (action === "discard") {
    return confirm({
      title: `Discard ${messages}?`,
      body: "A discarded message stays stored, but never goes to the destinations that have not had it.",
      action: "Discard",
      danger: true,
    });
  }
  if (found.overtaken > 0) {
    const which = found.count === 1 ? "" : ` for ${count(found.overtaken, "of them", "of them")}`;
    return confirm({
      title: `Resubmit ${messages} out of order?`,
      body: `A later message of the same patient has already been delivered${which}. The older one could undo it.`,
      action: "Resubmit anyway",
      danger: true,
    });
  }
  const body =
    "They run under the deployed revision, and go to the destinations that have not had them.";
  return found.count === 1 || confirm({ title: `Resubmit ${messages}?`, body, action: "Resubmit" });
}

export function refreshMessages() {
  return refresh(
    "get_status",
    "browse_messages",
    "get_message_history",
    "get_message_error",
    "read_channel_log",
    ...VIEWS,
  );
}

/** A message may fail again at once, so the views are read again when the rerun has had its turn. */
export async function followRerun(channelId: string) {
  for (let tries = 0; tries < 10; tries++) {
    const [status] = (await call("get_status", { channelId })).channels;
    if (!status?.queues.inbound) break;
    await new Promise((resume) => setTimeout(resume, 150));
  }
  await refreshMessages();
}
