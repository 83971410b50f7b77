// How a topic's documents divide among the user's groups.

import { element } from "./dom.js";
import { number, percent } from "./format.js";
import { growingList, meter, muted } from "./parts.js";
import { data, root, tally } from "./topics.js";

export const { groups } = data;

const sum = (values) => values.reduce((total, value) => total + value, 0);

export function groupBars(topic) {
  if (!groups) return false;
  const [sizes, totals] = [tally(topic, groups), tally(root, groups)];
  // With tags or several columns, a document is in more than one group.
  const [size, total] = [Math.min(sum(sizes), topic.size), Math.min(sum(totals), root.size)];
  const marks = new Set(groups.marks[topic.level]?.[topic.id]);
  const standsOut = (group) => marks.has(groups.labels[group]);
  const present = [...sizes.keys()]
    .filter((group) => sizes[group])
    .sort((a, b) => standsOut(b) - standsOut(a) || sizes[b] - sizes[a]);
  const longest = Math.max(
    ...present.map((group) => Math.max(sizes[group] / size, totals[group] / total)),
  );
  const bar = (group) => {
    const usual =
      topic !== root &&
      element("span", { class: "usual", "--share": totals[group] / total / longest });
    return [
      element("bdi", {}, groups.labels[group], standsOut(group) && " ▲"),
      element("span", { class: "track" }, meter(topic, sizes[group] / size / longest), usual),
      element("span", {}, percent(sizes[group] / size)),
      muted(number(sizes[group])),
    ];
  };
  const note =
    topic !== root &&
    element(
      "p",
      { class: "note" },
      "A tick marks the group's share of all documents.",
      marks.size > 0 && " ▲ The topic is commoner in this group than chance would explain.",
    );
  return present.length > 0 && [growingList(present, 5, bar, { class: "groups" }), note];
}
