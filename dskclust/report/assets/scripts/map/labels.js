// Names on the map: as many as fit, those nearest to the selection first.

import { element, fill } from "../dom.js";
import { shortened } from "../format.js";
import { bestFirst } from "../search.js";
import { state } from "../state.js";
import { holds, noise, root, topics } from "../topics.js";
import { camera, isInView, projection } from "./camera.js";
import { dotsOf, heartOf } from "./places.js";

// Pixels of the map for each label at the least, so that the dots still show.
const ROOM = 8500;
const MOST_TRIED = 400;
const ruler = document.createElement("canvas").getContext("2d");

const mapped = topics.filter((topic) => dotsOf(topic).length).sort((a, b) => b.size - a.size);

// The topics that may be named, in order. `kind` is the label's class.
export function labelCandidates() {
  const { topic: chosen, matches } = state;
  const as = (kind, listed) =>
    listed.filter((topic) => dotsOf(topic).length).map((topic) => ({ topic, kind }));
  if (matches && chosen === root)
    return as(
      "minor",
      bestFirst(matches.topics).filter((topic) => topic !== noise),
    );
  const major = chosen.children.length ? chosen.children : [chosen];
  const isMajor = new Set([chosen, ...major]);
  const others = mapped.filter((topic) => !isMajor.has(topic) && !holds(topic, chosen));
  return [
    ...as("major", major),
    ...as(
      "minor",
      others.filter((topic) => holds(chosen, topic)),
    ),
    ...as(
      "outside",
      others.filter((topic) => !holds(chosen, topic)),
    ),
  ];
}

// A name's first part that no label has yet, with a second part if there is room for it.
function wording({ topic, kind }, taken) {
  const parts = topic.name.split(", ");
  const fresh = parts.filter((part) => !taken.has(part));
  const [first, second] = fresh.length ? fresh : parts;
  const isRoomy = kind === "major" && second && first.length + second.length < camera.width / 36;
  return { first, text: shortened(isRoomy ? `${first}, ${second}` : first, 32) };
}

function placeLabels(candidates, family) {
  const [project, placed, taken] = [projection(), [], new Set()];
  let tried = 0;
  for (const candidate of candidates) {
    const [middle, y] = project(heartOf(candidate.topic));
    if (!isInView([middle, y]) || y < 10 || y > camera.height - 10) continue;
    if (++tried > MOST_TRIED || placed.length >= (camera.width * camera.height) / ROOM) break;
    const { first, text } = wording(candidate, taken);
    ruler.font = `${candidate.kind === "major" ? "700 13px" : "500 11.5px"} ${family}`;
    const half = ruler.measureText(text).width / 2 + 3;
    const x = Math.min(Math.max(middle, half), camera.width - half);
    const [across, down] = candidate.kind === "major" ? [4, 18] : [14, 24];
    if (
      placed.some(
        (label) =>
          Math.abs(label.x - x) < label.half + half + across && Math.abs(label.y - y) < down,
      )
    )
      continue;
    placed.push({ ...candidate, text, x, y, half });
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
