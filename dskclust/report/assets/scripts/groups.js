// How a topic's documents divide among the user's groups.

import { element } from "./dom.js";
import { number, percent } from "./format.js";
import { growingList, link, meter, muted } from "./parts.js";
import { state } from "./state.js";
import { groups, root, tally } from "./topics.js";

const HEADINGS = ["Group", "", "Of this topic", "Of the group", "Size"];

// It leads to the group's topics and trends.
export const groupLink = (group) =>
  link(root, { group, query: "" }, {}, element("bdi", {}, groups.labels[group]));

export function groupNotice() {
  if (state.group === null) return false;
  const all = link(state.topic, { group: null, scope: state.scope }, {}, "Show all groups");
  return element("p", { id: "group-notice" }, "Group: ", groupLink(state.group), " · ", all);
}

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
      element("div", {}, groupLink(group), standsOut(group) && " ▲"),
      element("span", { class: "track" }, meter(topic, sizes[group] / size / longest), usual),
      element("span", {}, percent(sizes[group] / size)),
      element("span", {}, topic !== root && percent(sizes[group] / totals[group])),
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
  const titles = topic === root ? ["Group", "", "Of all", "", "Size"] : HEADINGS;
  const head = element("div", { class: "head" }, titles.map((title) => muted(title)));
  const table = element("div", { class: "groups" }, head, growingList(present, 5, bar));
  return present.length > 0 && [table, note];
}
