import { Button, type ButtonProps } from "@mantine/core";
import { useState } from "react";

/** It shows that it is at work, and takes no second click, until `onClick` has finished. */
export function BusyButton({
  onClick,
  ...rest
}: ButtonProps & { onClick: () => Promise<unknown> }) {
  const [isBusy, setBusy] = useState(false);
  const run = () => {
    if (isBusy) return;
    setBusy(true);
    onClick().finally(() => setBusy(false));
  };
  // Not `loading`, which disables the button and so takes the keyboard's focus from it.
  return <Button variant="default" {...rest} aria-busy={isBusy} onClick={run} />;
}
