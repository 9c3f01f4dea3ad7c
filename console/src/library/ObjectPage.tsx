// The page of a connection, a variable, a function or an alert, and of any new object.
import { useNavigate, useParams } from "react-router";
import { History } from "../editor/History";
import { useDraft } from "../editor/useDraft";
import { type Editing, Workbench } from "../editor/Workbench";
import { textOf } from "../forms/json";
import { usePerson } from "../session/session";
import { Loaded } from "../ui/ErrorNote";
import { PageHeader } from "../ui/PageHeader";
import { addressOf, addressOfList } from "./addresses";
import { KINDS, startOf, useKind } from "./kinds";
import { ObjectForm } from "./ObjectForm";

export function ObjectPage() {
  const kind = useKind();
  const { id } = useParams();
  const { title, help } = KINDS[kind];
  const start = startOf(kind, usePerson());
  const navigate = useNavigate();

  return (
    <>
      <PageHeader
        title={id ?? `New ${kind}`}
        parent={{ label: title, to: addressOfList(kind) }}
        help={help}
      />
      <Loaded query={useDraft(kind, id ?? start)}>
        {(draft) => (
          <Workbench
            key={`${kind}/${id}`}
            draft={draft}
            views={{ Settings: ObjectForm, ...(id && { History: ObjectHistory }) }}
            onSaved={async (saved) => {
              if (id) return;
              await navigate(addressOf(kind, textOf(saved.id)), { replace: true });
              draft.reset(start);
            }}
          />
        )}
      </Loaded>
    </>
  );
}

function ObjectHistory({ draft, readOnly }: Editing) {
  return <History kind={draft.kind} id={draft.id ?? ""} canEdit={!readOnly} />;
}
