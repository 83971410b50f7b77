// The columns of a table of topics. Each has a `cell`, and a `value` if it can be sorted by.

import { element } from "./dom.js";
import { number, percent } from "./format.js";
import { dot, link, marked, meter, muted } from "./parts.js";
import { riseBadge, risesOf } from "./rising.js";
import { state } from "./state.js";
import { root, sizeIn, topics } from "./topics.js";
import { periods, sparkline } from "./trends.js";

function nameCell(topic, withKind) {
  const named = topic.name.split(", ");
  const others = topic.keywords.filter((keyword) => !named.includes(keyword)).join(", ");
  const name = element("span", { class: "name" }, marked(topic.name));
  return [
    element(
      "div",
      { class: "row" },
      dot(topic),
      link(topic, { scope: state.scope }, {}, name),
      risesOf(topic).map(riseBadge),
    ),
    element("div", { class: "others" }, withKind && `${topic.level} · `, marked(others)),
  ];
}

function scoreColumn(title, field, format = (score) => score.toFixed(2)) {
  const cell = (topic) => (Number.isFinite(topic[field]) ? format(topic[field]) : muted("–"));
  const isKnown = topics.some((topic) => Number.isFinite(topic[field]));
  return isKnown && { title, kind: `number ${field}`, value: (topic) => topic[field] ?? -1, cell };
}

// `level` is null if the rows are of all levels, and `group` if they count all documents.
export function columnsFor(rows, { level, group, scores }) {
  const size = (topic) => sizeIn(topic, group);
  const largest = rows.reduce((most, topic) => Math.max(most, size(topic)), 1);
  const id = (topic) => (topic.aliases.find((alias) => alias.level === level) ?? topic).id;
  const score = (topic) => scores.get(topic);
  const sizeCell = (topic) => [number(size(topic)), meter(topic, size(topic) / largest)];
  return [
    {
      title: "Id",
      kind: "number id",
      value: id,
      cell: (topic) => String(id(topic)),
      ascends: true,
    },
    {
      title: "Name",
      kind: "words",
      value: ({ name }) => name,
      cell: (topic) => nameCell(topic, !level),
      ascends: true,
    },
    scores && {
      title: "Match",
      kind: "number match",
      value: score,
      cell: (topic) => score(topic).toFixed(2),
    },
    topics.some((topic) => "found" in topic) && {
      title: "Origin",
      kind: "origin",
      cell: (topic) => (topic.found ? "Found" : ""),
    },
    periods && { title: "Trend", kind: "spark", cell: (topic) => sparkline(topic, group) },
    { title: "Size", kind: "number size", value: size, cell: sizeCell },
    {
      title: "Share",
      kind: "number share",
      cell: (topic) => percent(size(topic) / (sizeIn(root, group) || 1)),
    },
    scoreColumn("Stability", "stability"),
    scoreColumn("Cohesion", "cohesion"),
    scoreColumn("Copies", "copies", percent),
  ].filter(Boolean);
}

export function tableRow(topic, columns, attributes = {}) {
  return element(
    "tr",
    attributes,
    columns.map(({ kind, cell }) => element("td", { class: kind }, cell(topic))),
  );
}
