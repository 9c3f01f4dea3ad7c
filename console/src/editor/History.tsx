// An object's revisions, what each changed, and going back to one.
import {
  Badge,
  Button,
  Group,
  NavLink,
  Paper,
  SegmentedControl,
  Stack,
  Title,
} from "@mantine/core";
import { useNavigate } from "react-router";
import { usePages } from "../api/hooks";
import { type Json, withKey } from "../forms/json";
import { addressOf } from "../library/addresses";
import type { Kind } from "../library/outlines";
import { usePerson } from "../session/session";
import { BusyButton } from "../ui/BusyButton";
import { Loaded } from "../ui/ErrorNote";
import { notifyDone, notifyError } from "../ui/notify";
import { useParameter } from "../ui/useParameter";
import { dateTime } from "../ui/words";
import { DocumentDiff } from "./DocumentDiff";
import { numberOf, useRevision } from "./revisions";
import { openDraft } from "./useDraft";
import "./editor.css";

export function History({ kind, id, canEdit }: { kind: Kind; id: string; canEdit: boolean }) {
  const pages = usePages("list_revisions", { kind, id, limit: 21 });
  const revisions = pages.data?.pages.flatMap((page) => page.revisions) ?? [];
  const [wanted, setWanted] = useParameter("revision");
  const [against, setAgainst] = useParameter("against", "previous");
  const { user } = usePerson();
  const navigate = useNavigate();

  const latest = revisions[0]?.revision;
  const picked = wanted || latest;
  const index = revisions.findIndex((each) => each.revision === picked);
  // A link may name a revision that is further down than the list has come.
  const toLatest = picked !== latest && (against === "latest" || index < 0);
  const other = toLatest ? latest : revisions[index + 1]?.revision;
  const [shown, compared] = [useRevision(kind, id, picked), useRevision(kind, id, other)];

  const restore = async (old: Json) => {
    const draft = await openDraft(user, kind, id);
    // Who may read it is not for an old revision to decide.
    const { zone, holdsNoPatientData } = draft.state.base;
    draft.replace(
      withKey({ ...old, zone }, "holdsNoPatientData", holdsNoPatientData && old.holdsNoPatientData),
    );
    await navigate(addressOf(kind, id));
    notifyDone(`Revision ${numberOf(picked ?? "")} is in the editor. Save to keep it, or undo.`);
  };

  return (
    <Loaded query={pages}>
      {() => (
        <div className="side-by-side">
          <Paper
            component="nav"
            aria-label="Revisions"
            withBorder
            w={320}
            flex="none"
            p={6}
            style={{ overflowY: "auto" }}
          >
            {/* The last one waits for the revision that it is compared with. */}
            {revisions.slice(0, pages.hasNextPage ? -1 : undefined).map((each) => (
              <NavLink
                key={each.revision}
                component="button"
                active={each.revision === picked}
                onClick={() => setWanted(each.revision)}
                label={`Revision ${numberOf(each.revision)}`}
                description={`${dateTime(each.savedAt)} · ${each.savedBy} (${each.via})`}
                rightSection={each.deployed && <Badge color="green">Deployed</Badge>}
              />
            ))}
            {pages.hasNextPage && (
              <Button variant="subtle" fullWidth onClick={() => pages.fetchNextPage()}>
                Show older
              </Button>
            )}
          </Paper>
          <Paper withBorder p="sm" flex={1} miw={0}>
            <Loaded query={shown}>
              {({ object, revision }) => (
                <Stack gap="xs" h="100%">
                  <Group gap="xs" mih={30}>
                    <Title order={2} mr="auto">
                      Revision {numberOf(revision)}
                    </Title>
                    {revision !== latest && (
                      <SegmentedControl
                        size="xs"
                        aria-label="Compare"
                        value={toLatest ? "latest" : "previous"}
                        onChange={setAgainst}
                        data={[
                          { value: "previous", label: "What it changed" },
                          { value: "latest", label: "What restoring changes" },
                        ]}
                      />
                    )}
                    {revision !== latest && canEdit && (
                      <BusyButton
                        variant="filled"
                        onClick={() => restore(object).catch(notifyError)}
                      >
                        Restore
                      </BusyButton>
                    )}
                  </Group>
                  {other ? (
                    <Loaded query={compared}>
                      {(before) => <DocumentDiff before={before.object} after={object} fill />}
                    </Loaded>
                  ) : (
                    <DocumentDiff after={object} fill />
                  )}
                </Stack>
              )}
            </Loaded>
          </Paper>
        </div>
      )}
    </Loaded>
  );
}
