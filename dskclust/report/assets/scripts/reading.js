// Sampled documents: in a list, and one opened in full.

import { element, fill } from "./dom.js";
import { markButton } from "./editing/editing.js";
import { capitalized, number, timeInWords } from "./format.js";
import { growingList, highlighted, link, marked, muted } from "./parts.js";
import { select, state } from "./state.js";
import { sampleNoun } from "./topics.js";
import { folded } from "./words.js";

// Most passages fit whole, and so are shown with the text around them.
const EXCERPT = sampleNoun === "passage" ? 600 : 320;
const NO_TEXT = "This report holds no text for it. Look up its id in your own data.";

// Take in turn from a topic's parts, largest first, so that even a few documents span it.
export function typicalOf(topic) {
  if (!topic.children.length) return topic.documents.filter(({ typical }) => typical);
  const turns = topic.children.flatMap((child) => [...typicalOf(child).entries()]);
  return turns.sort(([a], [b]) => a - b).map(([, sampled]) => sampled);
}

// In a fixed, mixed order. Those on the map come first: they were drawn evenly from all documents.
export function randomOf(topic) {
  const turn = ({ index, x }) => ((index * Math.SQRT2) % 1) + (x === null ? 1 : 0);
  return topic.documents.filter(({ typical }) => !typical).sort((a, b) => turn(a) - turn(b));
}

// Without its text, a report has only the documents' places on the map.
export const isReadable = (sampled) => sampled.id !== "" || sampled.text !== "";

function byline(sampled) {
  const span = sampled.end > 0 && `characters ${number(sampled.start)}–${number(sampled.end)}`;
  const facts = [span, sampled.time && timeInWords(sampled.time), sampled.group]
    .filter(Boolean)
    .map((fact) => [" · ", element("bdi", {}, fact)]);
  return ["id ", element("bdi", { class: "id" }, sampled.id), facts];
}

// The start of a text, or the part around the rarest word of the search, cut between words.
export function excerpt(text, length = EXCERPT) {
  if (text.length <= length) return text;
  const places = (state.matches?.patterns ?? []).map((pattern) => folded(text).search(pattern));
  const first = places.find((place) => place >= 0) ?? 0;
  const start = first < 0.7 * length ? 0 : first - length / 4;
  let piece = text.slice(start, start + length);
  if (start > 0) piece = piece.replace(/^(\S{0,20}\s+|[\udc00-\udfff])?/, "…");
  if (start + length < text.length) piece = piece.replace(/(\s+\S{0,20}|[\ud800-\udbff])?$/, "…");
  return piece;
}

// All of a passage, between a little of its document's text, which is dimmed.
function inContext({ before, after }, text) {
  return [before ? muted(before, " ") : "", highlighted(text), after ? muted(" ", after) : ""];
}

function documentCard(sampled) {
  const shown = excerpt(sampled.text);
  const compact = shown.replace(/\s*\n\s*/g, "\n");
  const brief = () => (shown === sampled.text ? inContext(sampled, compact) : highlighted(compact));
  const text = element("p", { dir: "auto" }, brief());
  const readOn = ({ currentTarget }) => {
    const isWhole = text.classList.toggle("text");
    fill(text, isWhole ? inContext(sampled, sampled.text) : brief());
    currentTarget.textContent = isWhole ? "Less" : "Read on";
  };
  const source = link(state.topic, { opened: sampled, scope: state.scope }, {}, byline(sampled));
  const action =
    shown !== sampled.text && element("button", { class: "action", onclick: readOn }, "Read on");
  return [
    shown !== "" && text,
    element("p", { class: "byline" }, source, " ", action, markButton(sampled)),
  ];
}

export const documentList = (listed, step) =>
  growingList(listed.filter(isReadable), step, documentCard, { class: "documents" });

export function openedDocument(sampled) {
  const close = () => select(state.topic, { scope: state.scope });
  const home =
    sampled.topic !== state.topic && link(sampled.topic, {}, {}, marked(sampled.topic.name));
  return element(
    "article",
    { id: "opened" },
    element("button", { class: "close", "aria-label": "Close the document", onclick: close }, "×"),
    element("h2", { tabindex: -1 }, capitalized(sampleNoun)),
    element("p", { class: "byline" }, byline(sampled), home && [" · in ", home], " ", markButton(sampled)),
    element(
      "p",
      { class: "text", dir: "auto" },
      sampled.text ? inContext(sampled, sampled.text) : NO_TEXT,
    ),
  );
}
