// Colours and defaults. Every text colour here keeps a contrast of 4.5 on the page and on a card.
import { type CSSVariablesResolver, createTheme } from "@mantine/core";

export const theme = createTheme({
  primaryColor: "quay",
  primaryShade: { light: 7, dark: 6 },
  // biome-ignore format: a scale reads best on one line
  colors: {
    quay: ["#e8f4f8", "#d0e9f2", "#a5d6e8", "#6cc6e4", "#47add0", "#1f8fb5", "#0e7699", "#0a6584", "#08526c", "#064054"],
    dark: ["#e6edf1", "#c3ced6", "#a3b3be", "#718490", "#33444f", "#26353f", "#1d2a33", "#151f26", "#0e161b", "#090f13"],
  },
  fontFamily: "system-ui, sans-serif",
  fontFamilyMonospace: "ui-monospace, 'DejaVu Sans Mono', Menlo, Consolas, monospace",
  defaultRadius: 6,
  cursorType: "pointer",
  respectReducedMotion: true,
  headings: {
    fontWeight: "650",
    sizes: {
      h1: { fontSize: "1.3rem", lineHeight: "1.4" },
      h2: { fontSize: "1rem" },
      h3: { fontSize: "0.9rem" },
    },
  },
  components: {
    Button: { defaultProps: { size: "xs" } },
    ActionIcon: { defaultProps: { variant: "subtle", color: "gray" } },
    Badge: { defaultProps: { variant: "light", radius: "sm", tt: "none", fw: 600 } },
    SegmentedControl: { defaultProps: { withItemsBorders: false } },
    Paper: { defaultProps: { radius: 8 } },
    Modal: { defaultProps: { centered: true, closeButtonProps: { "aria-label": "Close" } } },
    Drawer: { defaultProps: { position: "right", closeButtonProps: { "aria-label": "Close" } } },
    Tooltip: { defaultProps: { openDelay: 300, events: { hover: true, focus: true } } },
    Table: { defaultProps: { highlightOnHover: true } },
  },
});

// By colour: text on a light ground, text on a dark one, and a ground for white text.
const LEGIBLE = {
  quay: ["#0a6584", "#6cc6e4", "#0e7699"],
  red: ["#b3261e", "#ff9a90", "#c02f26"],
  orange: ["#984400", "#ffb577", "#b04f00"],
  yellow: ["#7d5200", "#edc06a", "#8a5a00"],
  green: ["#176b34", "#7bd89a", "#1c7c3e"],
  teal: ["#06695a", "#63d9c0", "#087a68"],
  blue: ["#145cad", "#8cc2ff", "#1766bf"],
  violet: ["#5f3dc4", "#c0adff", "#6741d9"],
  gray: ["#46565f", "#b9c6ce", "#51626e"],
} as const;

function legible(scheme: 0 | 1) {
  const entries = Object.entries(LEGIBLE).flatMap(([name, shades]) => {
    const prefix = `--mantine-color-${name}`;
    const tint = (percent: number) =>
      `color-mix(in srgb, ${shades[scheme]} ${percent}%, var(--mantine-color-body))`;
    return [
      [`${prefix}-text`, shades[scheme]],
      [`${prefix}-outline`, shades[scheme]],
      [`${prefix}-light-color`, shades[scheme]],
      [`${prefix}-light`, tint(scheme ? 14 : 10)],
      [`${prefix}-light-hover`, tint(scheme ? 20 : 15)],
      [`${prefix}-filled`, shades[2]],
      [`${prefix}-filled-hover`, `color-mix(in srgb, ${shades[2]} 85%, black)`],
    ];
  });
  return Object.fromEntries(entries);
}

export const variables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    ...legible(0),
    "--page": "#f4f6f8",
    "--line": "#dde3e8",
    "--mantine-color-text": "#17242d",
    "--mantine-color-dimmed": "#51626e",
    "--mantine-color-placeholder": "#687884",
    "--mantine-color-error": LEGIBLE.red[0],
    "--mantine-color-anchor": LEGIBLE.quay[0],
  },
  dark: {
    ...legible(1),
    "--page": "#0e161b",
    "--line": "#283741",
    "--mantine-color-dimmed": "#a3b3be",
    "--mantine-color-placeholder": "#8799a5",
    "--mantine-color-error": LEGIBLE.red[1],
    "--mantine-color-anchor": LEGIBLE.quay[1],
  },
});
