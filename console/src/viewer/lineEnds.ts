// The text editor knows one kind of line end. A message may mix them, and must keep them all.

const PICTURES: Record<string, string> = { "\r": "␍", "\n": "␊" };

/** The commonest. */
function lineEndOf(text: string) {
  const tally = new Map<string, number>();
  for (const [end] of text.matchAll(/\r\n?|\n/g)) tally.set(end, (tally.get(end) ?? 0) + 1);
  return [...tally].sort((one, other) => other[1] - one[1])[0]?.[0] ?? "\n";
}

/** Any other line end becomes a visible sign, which `restore` turns back. */
export function editable(text: string) {
  const end = lineEndOf(text);
  const lines = text.split(end);
  const isMixed = lines.some((line) => /[\r\n]/.test(line));
  const shown = lines.map((line) => line.replace(/[\r\n]/g, (each) => PICTURES[each] ?? each));
  return {
    shown: shown.join("\n"),
    restore(typed: string) {
      const joined = typed.replaceAll("\n", end);
      return isMixed ? joined.replaceAll("␍", "\r").replaceAll("␊", "\n") : joined;
    },
  };
}
