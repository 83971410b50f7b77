// Names on the map: as many as fit, those nearest to the selection first.

import { element, fill } from "../dom.js";
import { shortened } from "../format.js";
import { bestFirst } from "../search.js";
import { state } from "../state.js";
import { holds, noise, root, topics } from "../topics.js";
import { camera, isInView, projection } from "./camera.js";
import { dotsOf, heartOf } from "./places.js";

// Pixels of the map for each label at the least, so that the dots still show.
const ROOM = 9500;
// A label stands above the heart of its topic, which may be all the dots that it has.
const LIFT = 11;
const MOST_TRIED = 400;
const ruler = document.createElement("canvas").getContext("2d");

const mapped = topics.filter((topic) => dotsOf(topic).length).sort((a, b) => b.size - a.size);

function labelsFor(kind, listed) {
  const named = listed.filter((topic) => topic !== noise && dotsOf(topic).length);
  return named.map((topic) => ({ topic, kind }));
}

// The topics that may be named, in order. `kind` is the label's class.
export function labelCandidates() {
  const { topic: chosen, matches } = state;
  if (matches && chosen === root) return labelsFor("minor", bestFirst(matches.topics));
  const major = chosen.children.length ? chosen.children : [chosen];
  const others = mapped.filter((topic) => topic.parent !== chosen && !holds(topic, chosen));
  const inside = others.filter((topic) => holds(chosen, topic));
  const outside = others.filter((topic) => !holds(chosen, topic));
  return [
    ...labelsFor("major", major),
    ...labelsFor("minor", inside),
    ...labelsFor("outside", outside),
  ];
}

// A name's first part, with its second if the first is `taken` or a major label has room.
function wording({ topic, kind }, taken) {
  const [first, second] = topic.name.split(", ");
  const hasRoom = kind === "major" && first.length + second?.length < camera.width / 36;
  return {
    first,
    text: shortened(second && (hasRoom || taken.has(first)) ? `${first}, ${second}` : first, 32),
  };
}

function crowds(label, earlier) {
  const [across, down] = label.kind === "major" ? [4, 18] : [16, 26];
  const gap = Math.abs(label.x - earlier.x) - label.half - earlier.half;
  return gap < across && Math.abs(label.y - earlier.y) < down;
}

function placeLabels(candidates, family) {
  const [project, placed, taken] = [projection(), [], new Set()];
  let tried = 0;
  for (const candidate of candidates) {
    const heart = project(heartOf(candidate.topic));
    if (!isInView(heart)) continue;
    if (++tried > MOST_TRIED || placed.length >= (camera.width * camera.height) / ROOM) break;
    const { first, text } = wording(candidate, taken);
    ruler.font = `${candidate.kind === "major" ? "700 13px" : "500 11.5px"} ${family}`;
    const half = ruler.measureText(text).width / 2 + 3;
    const x = Math.min(Math.max(heart[0], half), camera.width - half);
    const label = { ...candidate, text, half, x, y: Math.max(heart[1] - LIFT, LIFT) };
    if (placed.some((earlier) => earlier.text === text || crowds(label, earlier))) continue;
    placed.push(label);
    taken.add(first);
  }
  return placed;
}

// Returns a function that gives the topic whose label is at a pixel.
export function drawLabels(layer, candidates) {
  const placed = placeLabels(candidates, getComputedStyle(layer).fontFamily);
  const label = ({ kind, text, x, y }) =>
    element("bdi", { class: kind, "--x": x / camera.width, "--y": y / camera.height }, text);
  fill(layer, placed.map(label));
  return ([x, y]) =>
    placed.find((at) => Math.abs(at.x - x) < at.half && Math.abs(at.y - y) < 8)?.topic;
}
