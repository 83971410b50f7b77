// Charts of a topic over time.

import { colorOf } from "./colors.js";
import { element, fill, shape } from "./dom.js";
import { counted, number, percent, timeInWords } from "./format.js";
import { switcher } from "./parts.js";
import { data, groups, root, tally } from "./topics.js";

export const { periods } = data;
export const periodNames = periods?.labels.map((start) => timeInWords(start, periods.unit));

const timelines = new Map(
  periods?.groups.map((counts) => [counts.group, { ...counts, labels: periods.labels }]),
);
// Only the largest groups are counted over time. For another, a chart is of all groups.
const countsOf = (group) => timelines.get(groups?.labels[group]) ?? periods;
export const whoseTrend = (group) =>
  group === null ? "" : `, ${countsOf(group) === periods ? "all groups" : groups.labels[group]}`;

// A topic's documents in each period, and all documents then, within a group.
export function seriesOf(topic, group) {
  const [sizes, totals] = [topic, root].map((counted) => tally(counted, countsOf(group)));
  const ascending = totals.filter(Boolean).sort((a, b) => a - b);
  // A period with far fewer documents than most has a share that says little. It sets no scale.
  const isThin = (period) => totals[period] < ascending[ascending.length >> 1] / 10;
  return { topic, sizes, totals, isThin };
}

// Before an update found a topic, its documents were counted under other topics.
export const knownFrom = (topic) =>
  topic.leaves.reduce((first, leaf) => Math.min(first, periods.known_from[leaf] ?? 0), Infinity);

const MEASURES = Object.entries({ share: "Share", size: "Count" });
let measure = "share";

const canvasFor = (topic, attributes, ...children) =>
  shape("svg", { preserveAspectRatio: "none", "--color": colorOf(topic), ...attributes }, children);

// The period in which a topic is furthest above its usual share, counted in standard deviations.
function peakOf({ sizes, totals }) {
  const [own, all] = [sizes, totals].map((values) => values.reduce((a, b) => a + b, 0));
  const excess = sizes.map((size, period) => {
    const expected = (totals[period] * own) / (all || 1);
    return (size - expected) / Math.sqrt(expected + 1);
  });
  return excess.indexOf(Math.max(...excess));
}

// The share over time, with each period leaning on its neighbours so that chance shows less.
export function sparkline(topic, group = null) {
  const series = seriesOf(topic, group);
  const { sizes, totals, isThin } = series;
  const smoothed = (values, period) =>
    3 * values[period] + (period > known ? values[period - 1] : 0) + (values[period + 1] ?? 0);
  const known = knownFrom(topic);
  const axis = [...totals.keys()].filter((period) => !isThin(period));
  const shown = axis.filter((period) => period >= known);
  if (!shown.length) return element("span", { class: "muted" }, "Just found");
  const shares = shown.map(
    (period) => smoothed(sizes, period) / (smoothed(totals, period) || 1),
  );
  const top = Math.max(...shares) || 1;
  const line = shown.map((period, i) => `${period},${(1 - shares[i] / top).toFixed(2)}`).join(" ");
  const [first, last] = [shown[0], shown.at(-1)];
  const label = `Stands out in ${periodNames[peakOf(series)]}`;
  return canvasFor(
    topic,
    {
      class: "sparkline",
      viewBox: `${axis[0]} 0 ${last - axis[0] || 1} 1`,
      role: "img",
      "aria-label": label,
    },
    shape("polygon", { points: `${line} ${last},1 ${first},1` }),
    shape("polyline", { points: line }),
  );
}

// Heights from 0 to 1, the value at 1, and the period to point at first.
function scaled(series, asShare) {
  const { sizes, totals, isThin } = series;
  const values = sizes.map((size, period) =>
    asShare ? size / (totals[period] || 1) : size,
  );
  const top =
    Math.max(...values.filter((_, period) => !(asShare && isThin(period))), 0) ||
    Math.max(...values);
  const heights = values.map((value) => Math.min(value / top, 1));
  return { heights, top, peak: asShare ? peakOf(series) : values.indexOf(top) };
}

function inWords({ topic, sizes, totals }, period) {
  const size = sizes[period];
  if (period < knownFrom(topic)) {
    const counts = size ? `at least ${counted(size, "document")}` : "unknown";
    return `${periodNames[period]}: ${counts}, as the topic was found later`;
  }
  const share = topic === root ? "" : `, ${percent(size / (totals[period] || 1))} of all`;
  return `${periodNames[period]}: ${counted(size, "document")}${share}`;
}

export function axis(...labels) {
  const spans = labels.map((text) => element("span", {}, text));
  return element("div", { class: "axis" }, spans);
}

function barChart(series, asShare) {
  const { topic, isThin } = series;
  const { heights, peak, top } = scaled(series, asShare);
  const caption = element("figcaption", { "aria-live": "polite" });
  const bars = heights.map((height, period) =>
    shape("rect", {
      x: period + 0.08,
      y: 1 - height,
      width: 0.84,
      height,
      class: asShare && isThin(period) && "thin",
    }),
  );
  const known = knownFrom(topic);
  const unknown =
    known > 0 && shape("path", { d: `M0 0H${known}V1H0Z`, fill: "gray", opacity: 0.15 });
  let current = peak;
  const point = (period) => {
    bars[current].classList.remove("current");
    current = Math.min(Math.max(period, 0), bars.length - 1);
    bars[current].classList.add("current");
    caption.textContent = inWords(series, current);
  };
  const onpointermove = ({ clientX, currentTarget }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    point(Math.floor((bars.length * (clientX - left)) / width));
  };
  const onkeydown = ({ key }) => point(current + ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0));
  const label = `Documents by ${periods.unit}. The left and right arrows read each one.`;
  const listeners = { onpointermove, onpointerdown: onpointermove, onkeydown };
  const attributes = {
    viewBox: `0 0 ${bars.length} 1`,
    role: "img",
    "aria-label": label,
    tabindex: 0,
    ...listeners,
  };
  point(peak);
  return [
    axis(asShare ? percent(top) : number(top)),
    canvasFor(topic, attributes, unknown, bars),
    axis(periodNames[0], periodNames.at(-1)),
    caption,
    unknown &&
      element("p", { class: "note" }, "Shaded: unknown, as an update found this topic later."),
  ];
}

// The chart, and the switch between its measures, if there are any dates to show.
export function trendChart(topic, group) {
  const series = periods && seriesOf(topic, group);
  if (!series?.sizes.some(Boolean)) return {};
  const chart = element("figure", { class: "trend" });
  const tools = element("div", { class: "switcher", role: "group", "aria-label": "Measure" });
  const draw = (chosen) => {
    measure = chosen;
    fill(chart, barChart(series, topic !== root && measure === "share"));
    fill(tools, switcher(MEASURES, measure, draw));
  };
  draw(measure);
  return { chart, tools: topic !== root && tools };
}
