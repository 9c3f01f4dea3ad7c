// A channel's sample messages.
import { Badge, Button, Group, Paper, Text, Title, Tooltip, UnstyledButton } from "@mantine/core";
import { IconFileText, IconPlayerPlay, IconPlus } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";
import { useAction, useApi } from "../api/hooks";
import { useChannel } from "../channel/useChannel";
import { confirm } from "../ui/confirm";
import { EmptyState } from "../ui/EmptyState";
import { Loaded } from "../ui/ErrorNote";
import { HelpLink } from "../ui/HelpLink";
import { notifyError } from "../ui/notify";
import { useParameter } from "../ui/useParameter";
import { count } from "../ui/words";
import { ExpectationsButton } from "../verify/Expectations";
import { fileSize } from "../viewer/files";
import { FORMAT_NAMES } from "../viewer/formats";
import { MessageViewer } from "../viewer/MessageViewer";
import { AddSample } from "./AddSample";
import { EditSample } from "./EditSample";
import { currentRevision, OUTDATED_BY_SAMPLES } from "./outdated";
import { type Sample, sampleName } from "./sampleName";

const HELP = "console/samples-and-tests";

export function SamplesTab() {
  const { channelId, canEdit } = useChannel();
  const query = useApi("list_samples", { channelId }, { refetchInterval: 5000 });
  const [sampleId, setSampleId] = useParameter("sample");
  const [isAdding, setAdding] = useState(false);
  const add = canEdit && (
    <Button leftSection={<IconPlus size={15} />} onClick={() => setAdding(true)}>
      Add a sample
    </Button>
  );
  return (
    <>
      <Loaded query={query}>
        {({ samples, revision }) => {
          const chosen = samples.find((each) => each.id === sampleId) ?? samples[0];
          if (!chosen) {
            return (
              <Paper withBorder>
                <EmptyState
                  icon={IconFileText}
                  title="No sample messages yet"
                  action={add}
                  help={HELP}
                >
                  A sample is a message to build and test this channel with. The Test tab steps it
                  through the nodes, and Node Lookup finds the paths of its fields.
                </EmptyState>
              </Paper>
            );
          }
          return (
            <div className="split" style={{ "--list-width": "310px" } as React.CSSProperties}>
              <Paper withBorder className="pane">
                <div className="pane-bar">
                  <Group gap={4} flex={1} h={30} wrap="nowrap">
                    <Title order={2} textWrap="nowrap">
                      {count(samples.length, "sample")}
                    </Title>
                    <HelpLink page={HELP} />
                  </Group>
                  {add}
                </div>
                <nav className="pane-body" aria-label="Samples">
                  {samples.map((sample, at) => (
                    <UnstyledButton
                      key={sample.id}
                      className="choice"
                      aria-current={sample === chosen}
                      onClick={() => setSampleId(sample.id)}
                    >
                      <Text size="sm" fw={500} lineClamp={2}>
                        {sampleName(sample, at)}
                      </Text>
                      <Group justify="space-between" mt={2}>
                        <Text size="xs" c="dimmed">
                          {FORMAT_NAMES[sample.format] ?? sample.format} · {fileSize(sample.size)}
                        </Text>
                        <Origin origin={sample.origin} />
                      </Group>
                    </UnstyledButton>
                  ))}
                </nav>
              </Paper>
              <OpenSample
                key={chosen.id}
                sample={chosen}
                name={sampleName(chosen, samples.indexOf(chosen))}
                revision={revision}
              />
            </div>
          );
        }}
      </Loaded>
      {isAdding && (
        <AddSample
          channelId={channelId}
          onClose={() => setAdding(false)}
          onAdded={(added) => {
            setAdding(false);
            setSampleId(added);
          }}
        />
      )}
    </>
  );
}

function Origin({ origin }: { origin: string }) {
  const isAssistants = origin === "mcp";
  const meaning = isAssistants
    ? "An assistant invented this, and assistants can always read it."
    : "A person added or edited this. Assistants can read it only while the content switch is on.";
  return (
    <Tooltip label={meaning} multiline w={260}>
      <Badge size="sm" color={isAssistants ? "violet" : "gray"}>
        {isAssistants ? "From MCP" : "From a person"}
      </Badge>
    </Tooltip>
  );
}

function OpenSample({
  sample,
  name,
  revision,
}: {
  sample: Sample;
  name: string;
  revision: string;
}) {
  const { channelId, canEdit } = useChannel();
  const [isEditing, setEditing] = useState(false);
  const deletion = useAction("delete_sample", { refreshes: OUTDATED_BY_SAMPLES });

  async function remove() {
    const question = { title: `Delete "${name}"?`, body: "Nothing can bring it back." };
    if (await confirm({ ...question, action: "Delete", danger: true })) {
      deletion.mutate({
        channelId,
        sampleId: sample.id,
        revision: await currentRevision(channelId),
      });
    }
  }

  const title = (
    <>
      <Title order={2} lineClamp={1} flex={1}>
        {name}
      </Title>
      <ExpectationsButton sampleId={sample.id} />
      {canEdit && (
        <>
          <Button
            component={Link}
            to={`/channels/${channelId}/test?sample=${sample.id}`}
            variant="light"
            leftSection={<IconPlayerPlay size={14} />}
          >
            Test it
          </Button>
          <Button variant="default" onClick={() => setEditing(true)}>
            {sample.format === "dicom" ? "Edit tags" : "Edit"}
          </Button>
          <Button variant="default" onClick={() => remove().catch(notifyError)}>
            Delete
          </Button>
        </>
      )}
    </>
  );
  return (
    <Paper withBorder className="pane">
      <MessageViewer subject={{ channelId, message: { sampleId: sample.id } }} title={title} />
      {isEditing && (
        <EditSample {...{ channelId, sample, revision }} onClose={() => setEditing(false)} />
      )}
    </Paper>
  );
}
