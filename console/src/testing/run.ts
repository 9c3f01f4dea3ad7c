// The session's one test run. It outlives the tab, so a node can be edited between two steps.
import { type Arguments, call, type Result } from "../api/client";
import { remember, remembered, useRemembered } from "../ui/useRemembered";

export type Step = Result<"test_step"> & { messages: Result<"get_test_messages"> };
export type Choice = Pick<Arguments<"test_step">, "next" | "continueWith">;

export interface Run {
  id: string;
  channelId: string;
  sampleId: string;
  steps: Step[];
  /** The node that is running now. */
  busyWith?: string;
  /** Why the run cannot go on, though it has not reached an end. */
  halted?: string;
  error?: Error;
}

const KEY = "test run";
// All of a browser's tabs share a session, and so a run. This item says whose it is.
const OWNER = "quayline-test-run";

let underWay = Promise.resolve();

export function useRun(channelId: string) {
  const [run] = useRemembered<Run | undefined>(KEY, undefined);
  return run?.channelId === channelId ? run : undefined;
}

export function canAdvance(run: Run | undefined) {
  return run !== undefined && !run.halted && run.steps.at(-1)?.ended === false;
}

export async function start(channelId: string, sampleId: string, toTheEnd: boolean) {
  const run = { id: `${Math.random()}`, channelId, sampleId, steps: [], busyWith: "source" };
  localStorage.setItem(OWNER, run.id);
  remember<Run>(KEY, run);
  const earlier = underWay;
  await guarded(run.id, async () => {
    // A request of the run before must not arrive late, and act on this one.
    await Promise.allSettled([call("clear_test_session", {}), earlier]);
    await call("clear_test_session", {});
    await take(run.id, { channelId, sampleId }, toTheEnd);
  });
}

export async function advance(run: Run, choice: Choice, toTheEnd: boolean) {
  if (localStorage.getItem(OWNER) !== run.id) {
    update(run.id, () => ({
      halted: "A run was started in another browser tab, which ended this.",
    }));
    return;
  }
  update(run.id, () => ({ busyWith: choice.next ?? "", error: undefined }));
  await guarded(run.id, () => take(run.id, choice, toTheEnd));
}

export async function stop(run: Run) {
  update(run.id, () => ({
    halted: `You stopped the run at ${run.busyWith}.`,
    busyWith: undefined,
  }));
  await tracked(call("clear_test_session", {}));
}

/** A run to the end pauses where the path splits. */
async function take(id: string, asked: Arguments<"test_step">, toTheEnd: boolean) {
  if (!isLive(id)) return;
  let result = await call("test_step", asked);
  while (result.status === "running" && isLive(id)) result = await call("get_test_result", {});
  if (!isLive(id)) return;
  const step = { ...result, messages: await call("get_test_messages", {}) };
  const next = toTheEnd && step.nextNodes.length === 1 ? step.nextNodes[0] : undefined;
  update(id, (run) => ({ steps: [...run.steps, step], busyWith: step.ended ? undefined : next }));
  if (next && !step.ended) await take(id, { next }, true);
}

async function guarded(id: string, work: () => Promise<void>) {
  try {
    await tracked(work());
  } catch (error) {
    update(id, () => ({ busyWith: undefined, error: error as Error }));
  }
}

function tracked<Outcome>(request: Promise<Outcome>) {
  underWay = Promise.allSettled([underWay, request]).then(() => {});
  return request;
}

function isLive(id: string) {
  const run = remembered<Run>(KEY);
  return run?.id === id && !run.halted;
}

/** An answer that arrives after its run was stopped or replaced changes nothing. */
function update(id: string, change: (run: Run) => Partial<Run>) {
  const run = remembered<Run>(KEY);
  if (run && isLive(id)) remember(KEY, { ...run, ...change(run) });
}
