// An object as it is being edited: its undo history, its copy in the browser, and its saving.
import { ApiError, call, type Result } from "../api/client";
import { isObject, type Json, keysOf, same, withoutPasswords } from "../forms/json";
import type { Problem } from "../forms/problems";
import type { Kind } from "../library/outlines";
import { keep } from "./keeping";
import { merge } from "./merge";

export type Opened = Result<"open_object">;

export interface Kept {
  /** What the edits started from, and its revision. A new object has none. */
  base: Json;
  revision?: string;
  document: Json;
  /** YAML that has not been read yet, or cannot be. */
  typed?: string;
}

export interface DraftState extends Kept {
  past: Json[];
  future: Json[];
  /** The YAML from which a document was read, so that its view keeps the author's layout. */
  yaml?: { text: string; of: Json };
  yamlProblem?: Problem;
  /** Why the last save was refused, until the next edit. */
  refused?: Problem[];
  /** What someone else saved meanwhile. */
  conflict?: Opened | "deleted";
  keeping?: "busy" | "failed";
}

const MOST_UNDOS = 200;

export function isDirty({ base, document, typed }: Kept) {
  return typed !== undefined || !same(base, document);
}

export class Draft {
  state: DraftState;
  private readonly listeners = new Set<() => void>();
  private typingAt?: string;
  private writes = Promise.resolve();

  constructor(
    readonly kind: Kind,
    /** Undefined for a new object. */
    readonly id: string | undefined,
    private readonly address: string,
    start: Kept,
  ) {
    this.state = { ...start, past: [], future: [] };
  }

  subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  };

  /** A run of typing in one field is one step to undo. */
  change = (document: Json) => {
    const { past, document: before } = this.state;
    if (same(before, document)) return;
    const place = typedPlace(before, document);
    const goesOn = place !== undefined && place === this.typingAt;
    this.edit({ document, past: goesOn ? past : [...past, before].slice(-MOST_UNDOS), future: [] });
    this.typingAt = place;
  };

  undo = () => {
    const { past, future, document, typed } = this.state;
    const earlier = past.at(-1);
    if (typed !== undefined) this.edit({});
    else if (earlier)
      this.edit({ document: earlier, past: past.slice(0, -1), future: [document, ...future] });
  };

  redo = () => {
    const { past, future, document } = this.state;
    if (future[0])
      this.edit({ document: future[0], past: [...past, document], future: future.slice(1) });
  };

  /** It can be undone. */
  replace = (document: Json) => {
    this.edit({});
    this.change(document);
    this.typingAt = undefined;
  };

  type = (typed: string) => this.store({ typed });

  /** Whether the document now stands for all that was typed as YAML. */
  async readTyped(): Promise<boolean> {
    const { typed: text } = this.state;
    if (text === undefined) return true;
    const { documents, problem } = await call("read_yaml", { text });
    if (text !== this.state.typed) return this.readTyped();
    const [document = {}] = documents;
    const yamlProblem = problem ?? this.misfit(documents);
    if (yamlProblem) {
      this.set({ yamlProblem });
      return false;
    }
    this.change(document);
    this.store({ typed: undefined, yamlProblem: undefined, yaml: { text, of: document } });
    return true;
  }

  /** Takes what is saved now, if that costs no edit. Adding a sample only changes the revision. */
  catchUp({ object, revision }: Opened) {
    if (same(object, this.state.base)) this.set({ revision });
    else if (isDirty(this.state)) return false;
    else this.set({ base: object, document: object, revision, past: [], future: [] });
    return true;
  }

  /** Whether it was saved. If not, the state says why, or else the error that it throws. */
  async save(): Promise<boolean> {
    if (!(await this.readTyped())) return false;
    const { kind, id } = this;
    const { document: sent, revision } = this.state;
    try {
      const saved = await call("save_object", { object: sent, revision });
      this.typingAt = undefined;
      this.store({ base: sent, revision: saved.revision ?? undefined, refused: undefined });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.code === "stale_revision" && id) return this.saveAfterOthers(id);
      if (error.code === "stale_revision") this.set({ refused: [TAKEN] });
      else if (error.code === "invalid") this.set({ refused: error.refusal.problems });
      else throw error;
      return false;
    }
    if (id) {
      // As it is stored, which is without the passwords that were typed.
      const { object } = await call("open_object", { kind, id, at: this.state.revision });
      this.store({ base: object, document: merge(sent, this.state.document, object).merged });
    }
    return true;
  }

  /** Earlier steps would undo the other person's changes too, so they go. */
  combine({ object, revision }: Opened) {
    const document = merge(this.state.base, this.state.document, object).merged;
    this.edit({ base: object, revision, document, past: [], future: [], conflict: undefined });
  }

  recreate() {
    const document = withoutPasswords(this.state.document);
    this.store({ document, revision: undefined, conflict: undefined });
    return this.save();
  }

  dismissConflict = () => this.set({ conflict: undefined });

  /** For an object that is deleted, or a new one that has been made. */
  reset(base = this.state.base) {
    this.edit({ base, document: base, revision: undefined, past: [], future: [] });
  }

  private async saveAfterOthers(id: string) {
    const latest = await call("open_object", { kind: this.kind, id }).catch((error) => {
      if (error.code === "not_found") return "deleted" as const;
      throw error;
    });
    if (latest !== "deleted" && this.catchUp(latest)) return this.save();
    this.set({ conflict: latest });
    return false;
  }

  private misfit([document, ...others]: Json[]): Problem | undefined {
    const problem = (cause: string, remedy: string) => ({ path: [], within: "", cause, remedy });
    if (!document || others.length > 0) {
      return problem("this must be one document", "use Import on the list to add several");
    }
    if (document.kind !== this.kind || (this.id && String(document.id) !== this.id)) {
      return problem(
        "the kind and the id cannot change",
        "use Duplicate in the menu for another id",
      );
    }
  }

  private edit(changes: Partial<DraftState>) {
    this.typingAt = undefined;
    this.store({ typed: undefined, yamlProblem: undefined, refused: undefined, ...changes });
  }

  /** Writes go one at a time, and one that a later edit has overtaken is skipped. */
  private store(changes: Partial<DraftState>) {
    this.set({ ...changes, keeping: "busy" });
    const write = this.writes.then(async () => {
      if (write !== this.writes) return;
      const { base, revision, document, typed } = this.state;
      const value = isDirty(this.state) ? { base, revision, document, typed } : undefined;
      const keeping = await keep(this.address, value).catch(() => value && ("failed" as const));
      if (write === this.writes) this.set({ keeping });
    });
    this.writes = write;
  }

  private set(changes: Partial<DraftState>) {
    this.state = { ...this.state, ...changes };
    for (const listener of this.listeners) listener();
  }
}

const TAKEN = { path: ["id"], within: "", cause: "this id is taken", remedy: "choose another" };

/** The place of the one text or number in which two documents differ, if that is all. */
function typedPlace(one: unknown, other: unknown): string | undefined {
  const isText = (value: unknown) =>
    value === undefined || typeof value === "string" || typeof value === "number";
  if (isText(one) && isText(other)) return "";
  const areLists = Array.isArray(one) && Array.isArray(other) && one.length === other.length;
  if (!areLists && !(isObject(one) && isObject(other))) return undefined;
  const [before, after] = [one as Json, other as Json];
  const keys = areLists ? [...one.keys()] : keysOf(before, after);
  const [key, ...others] = keys.filter((each) => !same(before[each], after[each]));
  const rest =
    key === undefined || others.length > 0 ? undefined : typedPlace(before[key], after[key]);
  return rest === undefined ? undefined : `/${key}${rest}`;
}
