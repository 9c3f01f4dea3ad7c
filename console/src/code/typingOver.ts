// Left to itself, Chromium gives text that replaces a coloured selection an inline style, which
// the content security policy refuses. So the editor replaces the selection, not the browser.
import { EditorView } from "@codemirror/view";

export const typingOver = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    const { state } = view;
    const { from, to, empty } = state.selection.main;
    if (empty || state.readOnly || inputType !== "insertText" || !data) return false;
    const replace = () =>
      state.update(state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    // One of these puts brackets and quotes round the selection.
    const handlers = state.facet(EditorView.inputHandler);
    if (!handlers.some((handle) => handle(view, from, to, data, replace))) view.dispatch(replace());
    return true;
  },
  // A dead key or an input method cannot be cancelled, so it starts where the selection was.
  compositionstart(_, view) {
    const { state } = view;
    if (state.selection.main.empty || state.readOnly) return;
    view.dispatch(state.replaceSelection(""), { userEvent: "input.type" });
  },
});
