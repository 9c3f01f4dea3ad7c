import { notifications } from "@mantine/notifications";
import { sentence } from "./words";

const common = { withBorder: true, closeButtonProps: { "aria-label": "Dismiss" } };

export function notifyDone(message: string) {
  notifications.show({ ...common, message, color: "green", role: "status" });
}

export function notifyError(error: Error, title?: string) {
  const message = sentence(error.message);
  notifications.show({ ...common, title, message, color: "red", autoClose: 15_000 });
}
