import type { Schemas } from "../api/client";

export type Sample = Schemas["SampleSummary"];

export function sampleName(sample: Pick<Sample, "description">, position: number) {
  return sample.description || `Sample ${position + 1}`;
}
