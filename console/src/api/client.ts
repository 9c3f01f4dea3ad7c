// Calls the engine's operations. Their types are made from its OpenAPI document: npm run types.
import { keyHeader, noteSessionChanged } from "../session/key";
import type { components, operations } from "./schema";

/** A result leaves out only what is null, though the document marks every default as optional. */
type Filled<T> = T extends (infer Item)[]
  ? Filled<Item>[]
  : T extends object
    ? string extends keyof T
      ? T
      : { [Key in keyof T as null extends T[Key] ? never : Key]-?: Filled<T[Key]> } & {
          [Key in keyof T as null extends T[Key] ? Key : never]: Filled<T[Key]>;
        }
    : T;

/** As they stand in results. */
export type Schemas = Filled<components["schemas"]>;
export type Operation = keyof operations;
export type Arguments<Name extends Operation> =
  operations[Name]["requestBody"]["content"]["application/json"];
export type Result<Name extends Operation> = Filled<
  operations[Name]["responses"][200]["content"]["application/json"]
>;

export class ApiError extends Error {
  readonly code: string;

  constructor(readonly refusal: components["schemas"]["Refusal"]) {
    super(refusal.message);
    this.code = refusal.code;
  }
}

const UNREACHABLE = "the engine does not answer; check that it is running, and your connection";

export async function call<Name extends Operation>(
  name: Name,
  args: Arguments<Name>,
  signal?: AbortSignal,
): Promise<Result<Name>> {
  let response: Response;
  let answer: unknown;
  try {
    response = await fetch(`/api/${name}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...keyHeader() },
      body: JSON.stringify(args),
      signal,
    });
    answer = await response.json();
  } catch (error) {
    throw signal?.aborted
      ? error
      : new ApiError({ code: "unavailable", message: UNREACHABLE, problems: [] });
  }
  if (response.status === 401) {
    noteSessionChanged();
    throw new ApiError({
      code: "forbidden",
      message: "you are signed out; sign in and try again",
      problems: [],
    });
  }
  if (response.ok) return answer as Result<Name>;
  const refusal = new ApiError(answer as Schemas["Refusal"]);
  if (refusal.code === "expectations_failed") {
    const { askToOverride } = await import("../verify/askToOverride");
    if (await askToOverride(refusal, name === "control_channel")) {
      return call(name, { ...args, override: true }, signal);
    }
  }
  throw refusal;
}
