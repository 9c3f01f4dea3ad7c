// What assistants may see, how one connects, and which are connected.
import { Alert, SegmentedControl, SimpleGrid, Stack, Text } from "@mantine/core";
import { IconEye, IconPlugOff, IconShieldCheck } from "@tabler/icons-react";
import { useApi } from "../api/hooks";
import { CopyLine } from "../ui/CopyLine";
import { Loaded } from "../ui/ErrorNote";
import { PageHeader } from "../ui/PageHeader";
import { Panel } from "../ui/Panel";
import { useParameter } from "../ui/useParameter";
import { type Setting, SettingRow } from "./SettingRow";
import { TokenList } from "./Tokens";

const CONTENT = "mcp.returnMessageContent";
const KEYS = "mcp.showComputedCacheKeys";
const LEAVES =
  "That leaves this engine for the vendor of each assistant's model, and cannot be called back. " +
  "Go on only if your agreement with each vendor covers patient data.";
const WORDING: Record<string, { title: string; warning?: string }> = {
  "mcp.enabled": { title: "Answer MCP clients" },
  [CONTENT]: {
    title: "Let assistants see patient data",
    warning: `Every connected assistant can then read messages, samples, logs and caches. ${LEAVES}`,
  },
  [KEYS]: {
    title: "Show computed cache keys",
    warning: `Such a key is often a patient's record number. ${LEAVES}`,
  },
};

const CLIENTS = {
  "Claude Code": ["claude mcp add --transport http quayline URL", "Then type /mcp in a session."],
  Codex: ["codex mcp add quayline --url URL", "Then run: codex mcp login quayline."],
  Gemini: ["gemini mcp add --transport http quayline URL", "Then type /mcp auth quayline."],
  "VS Code": [
    '{"servers": {"quayline": {"type": "http", "url": "URL"}}}',
    "Put it in .vscode/mcp.json.",
  ],
  Cursor: ['{"mcpServers": {"quayline": {"url": "URL"}}}', "Put it in ~/.cursor/mcp.json."],
  Other: ["URL", "Give a client this address, for Streamable HTTP."],
} as const;

function Standing({ settings }: { settings: Setting[] }) {
  const isOn = (key: string) => settings.find((each) => each.key === key)?.value === true;
  const [colour, Picture, text] = !isOn("mcp.enabled")
    ? (["gray", IconPlugOff, "MCP is off. No assistant gets an answer."] as const)
    : isOn(CONTENT)
      ? (["red", IconEye, "Assistants can see patient data. Each reading is audited."] as const)
      : isOn(KEYS)
        ? (["yellow", IconEye, "Assistants see cache keys, which can be record numbers."] as const)
        : (["green", IconShieldCheck, "Patient data is withheld from assistants."] as const);
  return <Alert color={colour} icon={<Picture />} title={text} p="sm" role="status" />;
}

export function Connecting({ engineUrl }: { engineUrl: string }) {
  const [wanted, setClient] = useParameter("client", "Claude Code");
  const client = Object.hasOwn(CLIENTS, wanted) ? (wanted as keyof typeof CLIENTS) : "Other";
  const [line, next] = CLIENTS[client];
  return (
    <Panel title="Connect a client" help="mcp/connecting">
      <Stack gap="xs">
        <SegmentedControl
          size="xs"
          aria-label="Client"
          data={Object.keys(CLIENTS)}
          value={client}
          onChange={setClient}
        />
        <CopyLine text={line.replace("URL", `${engineUrl}/mcp`)} />
        <Text size="sm" c="dimmed">
          {next} The client opens a browser, where you sign in and choose what it may do.
        </Text>
      </Stack>
    </Panel>
  );
}

export function McpPage() {
  const query = useApi("describe_settings", {});
  const rows = (settings: Setting[]) =>
    settings.map((each) => <SettingRow key={each.key} setting={each} {...WORDING[each.key]} />);
  return (
    <>
      <PageHeader
        title="MCP"
        description="Through MCP, an AI assistant builds, tests and operates channels."
      />
      <Loaded query={query}>
        {({ settings, engineUrl }) => {
          const own = settings.filter((each) => each.key.startsWith("mcp."));
          return (
            <Stack gap={12}>
              <Standing settings={own} />
              <SimpleGrid cols={{ base: 1, md: 2 }} spacing={12}>
                <Panel title="What assistants get" help="mcp/content-switch">
                  {rows(own.filter((each) => each.key in WORDING))}
                </Panel>
                <Connecting engineUrl={engineUrl} />
              </SimpleGrid>
              <Panel title="Connected clients">
                <TokenList audience="mcp" empty="No client is connected yet." />
              </Panel>
              <Panel title="Limits">{rows(own.filter((each) => !(each.key in WORDING)))}</Panel>
            </Stack>
          );
        }}
      </Loaded>
    </>
  );
}
