// The document as its file. The engine reads and writes it, so that it means what apply takes.
import { keepPreviousData } from "@tanstack/react-query";
import { useEffect, useMemo } from "react";
import { isMap, isNode, isSeq, LineCounter, parseDocument } from "yaml";
import { useApi } from "../api/hooks";
import { CodeEditor, type Mark } from "../code/CodeEditor";
import { same } from "../forms/json";
import { ProblemNote } from "../forms/ProblemNote";
import { lineOf, type Problem, positionIn, wording } from "../forms/problems";
import { ErrorNote } from "../ui/ErrorNote";
import { notifyError } from "../ui/notify";
import { useDraftState } from "./useDraft";
import type { Editing } from "./Workbench";

export function YamlView({ draft, document, problems, readOnly }: Editing) {
  const { typed, yaml, yamlProblem } = useDraftState(draft);
  const own = typed ?? (yaml && same(yaml.of, document) ? yaml.text : undefined);
  const options = { enabled: own === undefined, gcTime: 0, placeholderData: keepPreviousData };
  const written = useApi("write_yaml", { document }, options);
  const text = own ?? written.data?.text;

  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => draft.readTyped().catch(notifyError), 250);
    return () => clearTimeout(timer);
  }, [draft, typed]);

  const marks = useMemo(() => {
    if (!yamlProblem) return marksIn(text ?? "", problems);
    return [{ line: 1, ...lineOf(yamlProblem), message: wording(yamlProblem) }];
  }, [text, problems, yamlProblem]);

  return (
    <>
      <ErrorNote error={written.error} />
      {text !== undefined && (
        <CodeEditor
          fill
          label="YAML"
          language="yaml"
          value={text}
          onChange={draft.type}
          readOnly={readOnly}
          marks={marks}
        />
      )}
      <ProblemNote problems={yamlProblem ? [yamlProblem] : []} />
    </>
  );
}

/** Each problem at the deepest key of its path that the text has. */
function marksIn(text: string, problems: Problem[]): Mark[] {
  if (problems.length === 0) return [];
  const lineCounter = new LineCounter();
  const root = parseDocument(text, { lineCounter, schema: "failsafe" }).contents;
  return problems.map((problem) => {
    let [node, offset]: [unknown, number] = [root, 0];
    for (const step of problem.path) {
      const pair = isMap(node) ? node.items.find(({ key }) => String(key) === step) : undefined;
      node = isSeq(node) ? node.items[positionIn(node.toJSON(), step)] : pair?.value;
      const start = pair?.key ?? node;
      if (isNode(start)) offset = start.range?.[0] ?? offset;
    }
    const { line, col: column } = lineCounter.linePos(offset);
    return { line, column, message: wording(problem) };
  });
}
