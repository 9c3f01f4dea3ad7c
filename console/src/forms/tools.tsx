import type { ReactNode } from "react";
import type { FieldProps } from "./context";

export function useTool(_: FieldProps): ReactNode {
  return null;
}
