// Lines over time. The drawing stretches to its box, so labels are text beside it.
import { type PointerEvent, useState } from "react";
import { dateTime } from "../ui/words";

export interface Series {
  label: string;
  colour: string;
  values: number[];
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const FINE = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });

export function compact(value: number) {
  return (value < 10 ? FINE : COMPACT).format(value);
}

/** 1, 2 or 5 times a power of ten, and above the value. */
function ceiling(value: number) {
  if (value <= 0) return 1;
  const power = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 5].find((step) => step * power > value) ?? 10) * power;
}

function Lines({ places, series, top }: { places: number[]; series: Series[]; top: number }) {
  return series.map(({ label, colour, values }, index) => {
    const points = values
      .map((value, at) => `${places[at]},${100 - (100 * value) / top}`)
      .join(" ");
    return (
      <g key={label} color={`var(--mantine-color-${values.some(Boolean) ? colour : "gray"}-text)`}>
        {index === 0 && <polygon points={`0,100 ${points} 100,100`} />}
        <polyline points={points} strokeDasharray={index ? "4 3" : undefined} />
      </g>
    );
  });
}

export function Sparkline({ values }: { values?: number[] }) {
  const shown = values && values.length > 1 ? values : [0, 0];
  const places = shown.map((_, at) => (100 * at) / (shown.length - 1));
  const series = [{ label: "", colour: "quay", values: shown }];
  return (
    <svg className="lines sparkline" viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden>
      <Lines places={places} series={series} top={Math.max(...shown) * 1.2 || 1} />
    </svg>
  );
}

export function Chart({ times, series }: { times: number[]; series: Series[] }) {
  const [pointed, setPointed] = useState<number>();
  const [first = 0, last = 0] = [times[0], times.at(-1)];
  if (times.length < 2) return <div className="chart blank">The chart begins within a minute.</div>;
  const places = times.map((time) => (100 * (time - first)) / (last - first));
  const top = ceiling(Math.max(...series.flatMap((each) => each.values)));
  const clock = (time = 0) => dateTime(time * 1000).slice(11, last - first < 600 ? 19 : 16);
  const describe = (at: number) =>
    series.map(({ label, values }) => `${compact(values[at] ?? 0)} ${label}`).join(", ");
  const point = (event: PointerEvent) => {
    const box = event.currentTarget.getBoundingClientRect();
    const gaps = places.map((x) => Math.abs(x - (100 * (event.clientX - box.left)) / box.width));
    setPointed(gaps.indexOf(Math.min(...gaps)));
  };
  const peaks = series.map(({ label, values }) => `${compact(Math.max(...values))} ${label}`);
  return (
    <div className="chart">
      <div className="scale">
        <span>{compact(top)}</span>
        <span>0</span>
      </div>
      <svg
        className="lines"
        viewBox="0 0 100 100"
        preserveAspectRatio="none"
        role="img"
        aria-label={`Since ${clock(first)}, at most ${peaks.join(" and ")}`}
        onPointerMove={point}
        onPointerLeave={() => setPointed(undefined)}
      >
        <path className="rule" d="M0 0H100M0 50H100M0 100H100" />
        <Lines places={places} series={series} top={top} />
        {pointed !== undefined && <path className="pointer" d={`M${places[pointed] ?? 0} 0V100`} />}
      </svg>
      <div className="times">
        <span>{clock(pointed === undefined ? first : times[pointed])}</span>
        <span>{pointed === undefined ? clock(last) : describe(pointed)}</span>
      </div>
    </div>
  );
}
