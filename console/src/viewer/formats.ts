import { useApi } from "../api/hooks";

export const FORMAT_NAMES: Record<string, string> = {
  hl7: "HL7 v2",
  x12: "X12",
  edifact: "EDIFACT",
  astm: "ASTM",
  xml: "XML",
  json: "JSON",
  csv: "CSV",
  fixed: "Fixed-length",
  text: "Text",
  binary: "Binary",
  dicom: "DICOM",
  iso8583: "ISO 8583",
};

export const FORMAT_CHOICES = Object.entries(FORMAT_NAMES).map(([value, label]) => ({
  value,
  label,
}));

export function isPastedAsBase64(format: string) {
  return ["binary", "dicom", "iso8583"].includes(format);
}

export function languageOf(format: string) {
  if (format === "dicom") return "json";
  return format === "json" || format === "xml" ? format : "text";
}

/** The format of the saved channel, once it is known. */
export function useChannelFormat(channelId: string | undefined) {
  const naming = { kind: "channel", id: channelId ?? "" } as const;
  const { data } = useApi("get_object", naming, { enabled: channelId !== undefined });
  return data && String(data.object.format ?? "hl7");
}
