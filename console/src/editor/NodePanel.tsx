// One node's settings.
import {
  ActionIcon,
  Group,
  MultiSelect,
  Paper,
  Stack,
  TextInput,
  ThemeIcon,
  Title,
  Tooltip,
} from "@mantine/core";
import { IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { useFormSchemas } from "../forms/context";
import { type Json, objectOf, textOf } from "../forms/json";
import { labelOf } from "../forms/labels";
import { errorText, type Problem, under } from "../forms/problems";
import { SchemaForm } from "../forms/SchemaForm";
import { type Schema, variantsOf } from "../forms/schema";
import { type GraphNode, nodesOf, possibleTargets, SOURCE, targetsOf } from "../graph/links";
import { looksOf } from "../graph/looks";
import { Loaded } from "../ui/ErrorNote";
import { HelpLink } from "../ui/HelpLink";
import { withNode } from "./graphEdits";
import { ConnectorTest } from "./TestButtons";
import type { Editing } from "./Workbench";

interface Props {
  editing: Editing;
  node: GraphNode;
  problems: Problem[];
  onRename: (id: string) => void;
  onRemove: () => void;
}

const OUTLET_LABELS: Record<string, string> = {
  next: "Next nodes",
  pass: "If it passes",
  fail: "If it fails",
};

export function NodePanel({ editing, node, problems, onRename, onRemove }: Props) {
  const { draft, document: channel, readOnly, zone } = editing;
  const { icon: Icon, colour } = looksOf(node.type);
  const nodes = nodesOf(channel);
  const change = (settings: Json) => draft.change(withNode(channel, node.id, () => settings));
  return (
    <Paper component="section" aria-label="Node" withBorder className="node-panel" tabIndex={-1}>
      <Group component="header" gap="xs">
        <ThemeIcon variant="light" color={colour}>
          <Icon size={17} />
        </ThemeIcon>
        <Title order={2}>{labelOf(node.type)}</Title>
        <HelpLink page={helpPageOf(node)} />
        {!readOnly && node.id !== SOURCE && (
          <Tooltip label="Remove this node">
            <ActionIcon ml="auto" aria-label="Remove this node" onClick={onRemove}>
              <IconTrash size={16} />
            </ActionIcon>
          </Tooltip>
        )}
      </Group>
      <Stack gap="sm">
        {node.id !== SOURCE && (
          <IdInput
            id={node.id}
            taken={nodes.map((each) => each.id)}
            {...{ readOnly, onRename }}
            error={errorText(under(problems, "id"))}
          />
        )}
        <Loaded query={useFormSchemas()}>
          {({ kinds: { channel: root = {} } }) => (
            <SchemaForm
              {...{ root, problems, readOnly, zone }}
              schema={schemaOf(node, root)}
              omit={["id", ...node.outlets]}
              channelId={draft.id}
              format={textOf(channel.format) || "hl7"}
              value={node.settings}
              onChange={change}
            />
          )}
        </Loaded>
        {node.outlets.map((outlet) => (
          <MultiSelect
            key={outlet}
            label={OUTLET_LABELS[outlet]}
            placeholder={targetsOf(node, outlet).length === 0 ? "The path ends here" : undefined}
            readOnly={readOnly}
            data={[
              ...new Set([
                ...targetsOf(node, outlet),
                ...possibleTargets(nodes, { from: node.id, outlet }),
              ]),
            ]}
            value={targetsOf(node, outlet)}
            onChange={(ids) => change({ ...node.settings, [outlet]: ids })}
            error={errorText(under(problems, outlet).map((each) => ({ ...each, path: [] })))}
            nothingFoundMessage="Add a node first"
          />
        ))}
      </Stack>
      <ConnectorTest editing={editing} node={node} />
    </Paper>
  );
}

type IdProps = Pick<Props, "onRename"> & {
  id: string;
  taken: string[];
  readOnly: boolean;
  error?: string;
};

/** An id that is empty or taken would break the links, so it stays here until it is neither. */
function IdInput({ id, taken, readOnly, error, onRename }: IdProps) {
  const [unfit, setUnfit] = useState<string>();
  const refusal = unfit ? "Another node has this id." : "A node needs an id.";
  return (
    <TextInput
      label="Id"
      readOnly={readOnly}
      spellCheck={false}
      value={unfit ?? id}
      error={unfit === undefined ? error : refusal}
      onChange={({ target: { value } }) => {
        const fits = value === id || (value !== "" && !taken.includes(value));
        setUnfit(fits ? undefined : value);
        if (fits) onRename(value);
      }}
    />
  );
}

function schemaOf(node: GraphNode, root: Schema): Schema {
  const { source = {}, nodes } = root.properties ?? {};
  return node.id === SOURCE ? source : (variantsOf(nodes?.items ?? {}, root).get(node.type) ?? {});
}

const CONNECTOR_PAGES = {
  mllp: ["mllp"],
  tcp: ["tcp"],
  astm: ["astm"],
  http: ["http"],
  database: ["database"],
  dicom: ["dicom"],
  email: ["email"],
  files: ["file", "ftp", "sftp", "share"],
  "channel-script-discard": ["channel", "script", "discard"],
};

function helpPageOf({ type, settings }: GraphNode) {
  if (type === "condition") return "channels/mappings#rules";
  if (type === "mapping") return "channels/mappings#functions";
  const connector = textOf(objectOf(settings.connector).type);
  const [page] =
    Object.entries(CONNECTOR_PAGES).find(([, types]) => types.includes(connector)) ?? [];
  return page ? `connectors/${page}` : "channels/channels";
}
