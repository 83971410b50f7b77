// The trends of several topics in one chart, on one scale.

import { element, fill, shape } from "./dom.js";
import { percent } from "./format.js";
import { link, marked } from "./parts.js";
import { state } from "./state.js";
import { axis, knownFrom, periodNames, seriesOf } from "./trends.js";

// The topics that the reader keeps, to compare with whichever is chosen next.
const keptTopics = new Set();

// Topics' own colours may be alike, so the lines have others.
const lineColor = (rank) => `oklch(0.62 0.17 ${(255 + 137.5 * rank) % 360})`;

// Pairs of a period and the topic's share of it.
function sharesOf(topic) {
  const { sizes, totals, isThin } = seriesOf(topic, state.group);
  const known = knownFrom(topic);
  const shown = [...sizes.keys()].filter((period) => period >= known && !isThin(period));
  return shown.map((period) => [period, sizes[period] / (totals[period] || 1)]);
}

function lineChart(compared) {
  const lines = compared.map(sharesOf);
  const top = Math.max(...lines.flat().map(([, share]) => share), 0) || 1;
  const line = (shares, rank) => {
    const points = shares.map(([period, share]) => `${period},${1 - share / top}`).join(" ");
    return shape("polyline", { points, "--color": lineColor(rank) });
  };
  const attributes = {
    viewBox: `0 0 ${periodNames.length - 1 || 1} 1`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": "The shares of the compared topics over time",
  };
  const key = (topic, rank) => {
    const swatch = element("span", { class: "dot", "--color": lineColor(rank) });
    return element("li", {}, link(topic, {}, { class: "row" }, swatch, marked(topic.name)));
  };
  return [
    axis(percent(top)),
    shape("svg", attributes, lines.map(line)),
    axis(periodNames[0], periodNames.at(-1)),
    element("ul", { class: "topics" }, compared.map(key)),
  ];
}

export function comparison(topic) {
  const box = element("div", { class: "comparison" });
  const button = (label, act) => {
    const onclick = () => {
      act();
      draw();
      box.querySelector("button").focus();
    };
    return element("button", { class: "action", onclick }, label);
  };
  const draw = () => {
    const compared = [...new Set([...keptTopics, topic])];
    const hint = keptTopics.has(topic) && element("p", { class: "note" }, "Now choose another topic.");
    fill(
      box,
      compared.length > 1 ? lineChart(compared) : hint,
      !keptTopics.has(topic) && button("Keep to compare", () => keptTopics.add(topic)),
      keptTopics.size > 0 && button("Stop comparing", () => keptTopics.clear()),
    );
  };
  draw();
  return box;
}
