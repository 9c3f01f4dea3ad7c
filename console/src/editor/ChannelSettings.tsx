// All of a channel that is not its graph.
import { ProblemNote } from "../forms/ProblemNote";
import { Panel } from "../ui/Panel";
import { DocumentForm } from "./DocumentForm";
import type { Editing } from "./Workbench";

const COLUMNS = [
  [
    { title: "General", help: "formats", keys: ["description", "zone", "format", "formatOptions"] },
    {
      title: "Search and retention",
      help: "operating/messages",
      keys: ["patientField", "searchFields", "retention"],
    },
  ],
  [
    {
      title: "Scripts",
      help: "scripting/scripts",
      keys: ["scheduledScripts", "scriptVariables", "cache"],
    },
    { title: "Order of delivery", help: "channels/delivery", keys: ["orderKey", "lanes"] },
  ],
];
const SHOWN = ["source", "nodes", ...COLUMNS.flat().flatMap((each) => each.keys)];

export function ChannelSettings(editing: Editing) {
  return (
    <>
      <ProblemNote
        problems={editing.problems.filter(({ path: [key = ""] }) => !SHOWN.includes(key))}
      />
      <div className="columns">
        {COLUMNS.map((panels) => (
          <div key={panels[0]?.title}>
            {panels.map(({ title, help, keys }) => (
              <Panel key={title} title={title} help={help}>
                <DocumentForm editing={editing} only={keys} showAll />
              </Panel>
            ))}
          </div>
        ))}
      </div>
    </>
  );
}
