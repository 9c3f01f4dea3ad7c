// What is done to a whole object: export, duplicate, discard the edits, delete.
import { ActionIcon, Menu } from "@mantine/core";
import { IconCopy, IconDots, IconDownload, IconRestore, IconTrash } from "@tabler/icons-react";
import { useNavigate } from "react-router";
import { call } from "../api/client";
import { refresh } from "../api/hooks";
import { same, withoutPasswords } from "../forms/json";
import { addressOfList, addressOfNew } from "../library/addresses";
import { startOf } from "../library/kinds";
import type { Kind } from "../library/outlines";
import { usePerson } from "../session/session";
import { confirm } from "../ui/confirm";
import { notifyDone, notifyError } from "../ui/notify";
import { count } from "../ui/words";
import { base64Of, download } from "../viewer/files";
import { openDraft } from "./useDraft";
import type { Editing } from "./Workbench";

export function ObjectMenu({ draft, document, dirty, readOnly }: Editing) {
  const { kind, id } = draft;
  const navigate = useNavigate();
  const person = usePerson();

  const duplicate = async () => {
    const copy = await openDraft(person.user, kind, startOf(kind, person));
    const copied = withoutPasswords(document);
    copy.replace({ ...copied, id: `${id}-copy` });
    await navigate(addressOfNew(kind));
    if (!same(copied, document)) notifyDone("Saved passwords are not copied. Type them again.");
    if (kind === "channel") notifyDone(`The samples stay with ${id}.`);
  };
  const remove = async (id: string) => {
    const { storedMessages } = await call("delete_object", { kind, id, dryRun: true });
    const also =
      kind === "channel"
        ? `The channel stops, and its ${count(storedMessages, "stored message")} and its`
        : "Its";
    const body = `${also} history will go with it. Only a backup can bring it back.`;
    if (!(await confirm({ title: `Delete ${id}?`, body, action: "Delete", danger: true }))) return;
    await call("delete_object", { kind, id });
    draft.reset();
    await refresh("list_outlines");
    await navigate(addressOfList(kind));
    notifyDone(`Deleted ${id}.`);
  };

  return (
    <Menu position="bottom-end" shadow="md">
      <Menu.Target>
        <ActionIcon variant="default" size={30} aria-label="More actions">
          <IconDots size={16} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        {id && (
          <Menu.Item
            leftSection={<IconDownload size={15} />}
            onClick={() => exportYaml(kind, id).catch(notifyError)}
          >
            {dirty ? "Export what is saved" : "Export YAML"}
          </Menu.Item>
        )}
        {id && !readOnly && (
          <Menu.Item
            leftSection={<IconCopy size={15} />}
            onClick={() => duplicate().catch(notifyError)}
          >
            Duplicate
          </Menu.Item>
        )}
        {(!readOnly || dirty) && (
          <Menu.Item
            leftSection={<IconRestore size={15} />}
            disabled={!dirty}
            onClick={() => draft.replace(draft.state.base)}
          >
            Discard unsaved changes
          </Menu.Item>
        )}
        {id && !readOnly && (
          <Menu.Item
            c="red"
            leftSection={<IconTrash size={15} />}
            onClick={() => remove(id).catch((error) => notifyError(error, `Cannot delete ${id}`))}
          >
            Delete
          </Menu.Item>
        )}
      </Menu.Dropdown>
    </Menu>
  );
}

async function exportYaml(kind: Kind, id: string) {
  for (const { document, leftOut } of (await call("export_documents", { only: { kind, id } }))
    .objects) {
    const { text } = await call("write_yaml", { document });
    download(`${id}.yaml`, await base64Of(new Blob([text])));
    if (leftOut.length > 0)
      notifyDone(`Left out, as it may be patient data: ${leftOut.join(", ")}.`);
  }
}
