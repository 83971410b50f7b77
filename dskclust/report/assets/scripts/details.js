// The details: all that is known of the selection.

import { comparison } from "./comparing.js";
import { byId, element, fill } from "./dom.js";
import { topicEditButtons } from "./editing/editing.js";
import { forgetPlace, keepPlace, returnToPlace } from "./focus.js";
import { capitalized, counted, number, percent } from "./format.js";
import { groupBars, groupLink, groupNotice } from "./groups.js";
import { dot, growingList, kindOf, marked, meter, muted, topicList } from "./parts.js";
import { documentList, isReadable, openedDocument, randomOf, typicalOf } from "./reading.js";
import { distinctRises, riseBadge, riseInWords, risesOf } from "./rising.js";
import { bestFirst } from "./search.js";
import { follow, setQuery, state } from "./state.js";
import {
  groups,
  holds,
  isAt,
  levels,
  noise,
  root,
  sampleNoun,
  shareOf,
  sizeIn,
  topicAt,
  topics,
} from "./topics.js";
import { periods, trendChart, whoseTrend } from "./trends.js";

const FEW = 8;
const SAMPLE_HEADING = `${capitalized(sampleNoun)}s`;
const BY_SHARES = " A document counts towards each topic by the share of its text that is on it.";

function part(heading, content, { tools, kind } = {}) {
  const top = element("div", { class: "bar" }, element("h3", {}, heading), tools);
  return !!content && element("div", { class: `part ${kind ?? ""}` }, top, content);
}

const heading = (text) => element("h2", { id: "title", tabindex: -1 }, marked(text));
const paragraph = (...text) => element("p", { class: "lead" }, text);

function trendPart(topic, group) {
  const { chart, tools } = trendChart(topic, group);
  if (!chart) return false;
  // Rises are sought in all documents, not within a group.
  const rises = group === null ? risesOf(topic) : [];
  const content = [
    rises.map((rise) => element("p", { class: "rise" }, riseInWords(rise))),
    chart,
    topic !== root && comparison(topic),
  ];
  return part(`By ${periods.unit}${whoseTrend(group)}`, content, { tools });
}

const overTime = (topic) => [trendPart(topic, state.group), part("Groups", groupBars(topic))];

function groupParts(group) {
  const size = (topic) => sizeIn(topic, group);
  const clusters = topics.filter((topic) => isAt(topic, "cluster") && size(topic) > 0);
  const largest = clusters.sort((a, b) => size(b) - size(a)).slice(0, 10);
  const bar = (topic) => meter(topic, size(topic) / size(largest[0]));
  return [
    part(`Largest clusters in ${groups.labels[group]}`, topicList(largest, bar, group)),
    trendPart(root, group),
  ];
}

function groupOverview(group) {
  return [
    heading(groups.labels[group]),
    paragraph(`${counted(sizeIn(root, group), "document")} in this group.`),
    groupParts(group),
    part("Groups", groupBars(root)),
  ];
}

function overview() {
  const clusters = topics.filter((topic) => isAt(topic, "cluster")).sort((a, b) => b.size - a.size);
  const largest = clusters.slice(0, 10);
  const bar = (topic) => meter(topic, topic.size / (largest[0].size || 1));
  const badge = (topic) => [" ", risesOf(topic).map(riseBadge)];
  const rising = distinctRises().map(({ topic }) => topic);
  const held = largest.reduce((share, topic) => share + shareOf(topic), 0);
  return [
    heading("Overview"),
    paragraph(
      `${counted(root.size - noise.size, "document")} in ${counted(clusters.length, "cluster")}.`,
      clusters.length > largest.length && ` The ten largest hold ${percent(held)} of all.`,
      sampleNoun === "passage" && BY_SHARES,
    ),
    part("Clearest rises", topicList(rising.slice(0, 3), badge)),
    part("Largest clusters", topicList(largest, bar)),
    overTime(root),
  ];
}

function searchResults({ topics: scores, documents, missing, groups: named }) {
  const levelNote = ({ level }) => levels.length > 1 && muted(` · ${level}`);
  const found = bestFirst(scores).filter((topic) => topic !== noise);
  return [
    heading("Search results"),
    paragraph(
      `${counted(found.length, "topic")} and ${counted(documents.size, `sampled ${sampleNoun}`)}.`,
      missing.length > 0 && [" Not in this report: ", element("bdi", {}, missing.join(", ")), "."],
    ),
    part("Groups", growingList(named, 5, groupLink)),
    named.length > 0 && groupParts(named[0]),
    part("Best topics", topicList(found.slice(0, FEW), levelNote)),
    part(SAMPLE_HEADING, documentList(bestFirst(documents), 5)),
  ];
}

function figures(topic) {
  const figure = (name, value) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, value));
  return element(
    "dl",
    { class: "figures" },
    figure("Documents", number(topic.size)),
    figure("Share", percent(shareOf(topic))),
    "found" in topic && figure("Origin", topic.found ? "Found" : "Your list"),
    Number.isFinite(topic.stability) && figure("Stability", topic.stability.toFixed(2)),
    Number.isFinite(topic.cohesion) && figure("Cohesion", topic.cohesion.toFixed(2)),
    Number.isFinite(topic.copies) && figure("Copies", percent(topic.copies)),
  );
}

function unclustered() {
  return [
    heading(noise.name),
    figures(noise),
    paragraph(`These ${sampleNoun}s are empty, or resemble no cluster. Their label is -1.`),
    overTime(noise),
    part("Some of them", documentList(noise.documents, FEW)),
  ];
}

function keywordList(topic) {
  const item = (keyword) => {
    const onclick = () => {
      setQuery(keyword);
      byId("title").focus();
    };
    const button = element("button", { title: "Search for it", onclick }, marked(keyword));
    return element("li", {}, button);
  };
  const items = topic.keywords.map(item);
  return items.length > 0 && element("ul", { class: "keywords" }, items);
}

function documentParts(topic) {
  const found = state.matches ? bestFirst(state.matches.documents) : [];
  const matching = found.filter((sampled) => holds(topic, sampled.topic));
  return [
    part(`${SAMPLE_HEADING} that match`, documentList(matching, 3)),
    part(`Typical ${sampleNoun}s`, documentList(typicalOf(topic), 3)),
    part("Drawn at random", documentList(randomOf(topic), 3)),
  ];
}

function topicDetails(topic) {
  const aliases = topic.aliases.map((alias) => ` · all of ${alias.level} ${alias.id}`);
  const partsKind = topic === state.scope ? "parts in-table" : "parts";
  const below = levels[levels.indexOf(topic.level) + 1];
  const nearest = [...new Set(topic.nearest.map((id) => topicAt(topic.level, id)))].filter(Boolean);
  return [
    element("p", { class: "kind" }, dot(topic), kindOf(topic), aliases),
    heading(topic.name),
    !!topic.description && paragraph(topic.description),
    topicEditButtons(topic),
    figures(topic),
    part("Keywords", keywordList(topic)),
    part(`Largest ${below}s`, topicList(topic.children.slice(0, 5)), { kind: partsKind }),
    overTime(topic),
    documentParts(topic),
    part(`Similar ${topic.level}s`, topicList(nearest)),
  ];
}

function contents({ topic, matches, group }) {
  if (topic === root && matches) return searchResults(matches);
  if (topic === root) return group === null ? overview() : groupOverview(group);
  return topic === noise ? unclustered() : topicDetails(topic);
}

export function startDetails() {
  follow((before) => {
    const hadFocus = byId("details").contains(document.activeElement);
    const opened = state.opened && isReadable(state.opened) && openedDocument(state.opened);
    // Opening or closing a document leaves the lists as long as the reader made them.
    const staysPut =
      state.opened !== before.opened &&
      ["topic", "matches", "group", "scope"].every((name) => state[name] === before[name]);
    if (!staysPut) forgetPlace();
    else if (!before.opened) keepPlace();
    byId("opened")?.remove();
    if (!staysPut) fill(byId("details"), groupNotice(), contents(state));
    if (opened) byId("details").prepend(opened);
    else if (returnToPlace()) return;
    byId("details").scrollTop = 0;
    if (hadFocus) byId("details").querySelector("h2").focus({ preventScroll: true });
  });
}
