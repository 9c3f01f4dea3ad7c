import { ActionIcon, Anchor, Tooltip } from "@mantine/core";
import { IconHelp } from "@tabler/icons-react";

/** Opens a page of the manual, such as "channels/delivery#retries". Without text it is an icon. */
export function HelpLink({ page, children }: { page: string; children?: string }) {
  const link = { href: `/help/${page}`, target: "_blank" };
  if (children) {
    return (
      <Anchor {...link} inherit underline="always">
        {children}
      </Anchor>
    );
  }
  return (
    <Tooltip label="Read about this in the manual">
      <ActionIcon component="a" {...link} aria-label="Help" size="sm">
        <IconHelp size={17} stroke={1.7} />
      </ActionIcon>
    </Tooltip>
  );
}
