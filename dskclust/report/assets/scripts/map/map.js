// The map: a dot for each sampled document. It follows the selection, and can be explored.

import { byId, element, fill } from "../dom.js";
import { showDetails } from "../focus.js";
import { counted } from "../format.js";
import { dot, kindOf, marked, muted } from "../parts.js";
import { excerpt } from "../reading.js";
import { follow, select, state } from "../state.js";
import { root, sampleNoun } from "../topics.js";
import { camera, flyTo, isInView, panBy, projection, viewOf, zoomBy } from "./camera.js";
import { cheapestDot, dotLayers, dotNear, paintDots } from "./dots.js";
import { watchGestures } from "./gestures.js";
import { drawLabels, labelCandidates } from "./labels.js";
import { dotsOf, heartOf, isMapped } from "./places.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LEAST_STEP = 12;
const PAN_STEP = 80;
const ZOOM_STEP = 1.6;

// `cursor` is the dot that the arrow keys have reached.
const scene = { layers: {}, candidates: [], labelAt: () => null, cursor: null };

function drawMap() {
  const ringed = [state.opened, scene.cursor].filter((sampled) => sampled && isMapped(sampled));
  paintDots(byId("map"), scene.layers, ringed);
  byId("map").classList.toggle("zoomed", camera.zoom > 1.01);
  scene.labelAt = drawLabels(byId("labels"), scene.candidates);
}

function showTooltip(pixel, topic, sampled) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !topic;
  if (!topic) return;
  const about = sampled?.id
    ? ["id ", marked(sampled.id)]
    : `${kindOf(topic)} · ${counted(topic.size, "document")}`;
  const text = sampled?.text && element("p", { dir: "auto" }, excerpt(sampled.text, 140));
  fill(
    tooltip,
    element("strong", { class: "row" }, dot(topic), marked(topic.name)),
    text,
    muted(about),
  );
  const left = Math.max(0, Math.min(pixel[0] + 12, camera.width - tooltip.offsetWidth));
  const isBelow = pixel[1] + 16 + tooltip.offsetHeight < camera.height;
  Object.assign(tooltip.style, {
    left: `${left}px`,
    top: `${pixel[1] + (isBelow ? 16 : -16 - tooltip.offsetHeight)}px`,
  });
}

function onHover(pixel) {
  const named = pixel && scene.labelAt(pixel);
  const sampled = pixel && !named ? dotNear(pixel, 12) : null;
  byId("map").style.cursor = named || sampled ? "pointer" : "";
  showTooltip(pixel, named ?? sampled?.topic, sampled);
}

function onTap(pixel, reach) {
  const named = scene.labelAt(pixel);
  const sampled = named ? null : dotNear(pixel, reach);
  showTooltip(null, null);
  if (!named && !sampled) return;
  select(named ?? sampled.topic, { opened: sampled });
  // On a narrow screen the details lie just below the map: bring the start of both into view.
  if (byId("details").getBoundingClientRect().top > window.innerHeight - 160)
    byId("map-frame").scrollIntoView();
}

function panTowards([right, down]) {
  showTooltip(null, null);
  panBy(-right * PAN_STEP, -down * PAN_STEP);
  if (scene.cursor && !isInView(projection()(scene.cursor))) scene.cursor = null;
}

// Go to the nearest dot in a direction, and prefer one that is straight ahead. Past the last, pan.
function moveCursor([right, down]) {
  const cost = (x, y) => {
    const [ahead, aside] = [x * right + y * down, Math.abs(x * down - y * right)];
    return ahead < LEAST_STEP ? Infinity : ahead + 2 * aside;
  };
  const middle = [camera.width / 2, camera.height / 2];
  const next = scene.cursor
    ? cheapestDot(projection()(scene.cursor), cost)
    : dotNear(middle, Infinity);
  if (!next) return panTowards([right, down]);
  scene.cursor = next;
  drawMap();
  showTooltip(projection()(scene.cursor), scene.cursor.topic, scene.cursor);
  byId("announcer").textContent = byId("tooltip").innerText;
}

function onMapKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP, 0: 0 }[event.key];
  if (event.key in ARROWS) (event.shiftKey ? panTowards : moveCursor)(ARROWS[event.key]);
  else if (factor !== undefined)
    zoomBy(factor, scene.cursor ? projection()(scene.cursor) : undefined);
  else if (event.key === "Enter" && scene.cursor) {
    select(scene.cursor.topic, { opened: scene.cursor });
    showDetails(byId("map-section"), true);
  } else return;
  event.preventDefault();
}

// An opened document that is in view holds the map still, since the reader has just pointed at it.
function followOnMap(before) {
  const { topic, opened } = state;
  Object.assign(scene, { layers: dotLayers(), candidates: labelCandidates() });
  scene.cursor = null;
  const isPinned = opened && isMapped(opened);
  if (isPinned && !isInView(projection()(opened))) return flyTo({ ...opened, zoom: camera.zoom });
  if (isPinned || (topic === before.topic && topic !== root)) return drawMap();
  let framed = topic;
  while (!dotsOf(framed).length) framed = framed.parent;
  // Zoom no further than leaves some tens of dots in view.
  const view = viewOf(framed, Math.sqrt(dotsOf(root).length / 150));
  if (framed === root && camera.zoom === 1) drawMap();
  else flyTo(dotsOf(framed).length < 4 ? { ...view, ...heartOf(framed) } : view);
}

export function startMap() {
  const canvas = byId("map");
  byId("map-section").hidden = !dotsOf(root).length;
  if (!dotsOf(root).length) return;
  byId("dot-noun").textContent = sampleNoun;
  const measure = () => {
    if (canvas.clientWidth === camera.width && canvas.clientHeight === camera.height) return false;
    Object.assign(camera, { width: canvas.clientWidth, height: canvas.clientHeight });
    byId("map-frame").style.setProperty("--ratio", camera.width / camera.height);
    return true;
  };
  measure();
  camera.onMove = drawMap;
  new ResizeObserver(() => measure() && drawMap()).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawMap);
  watchGestures(canvas, { onHover, onTap });
  canvas.addEventListener("keydown", onMapKey);
  canvas.addEventListener("blur", () => showTooltip(null, null));
  byId("zoom-in").addEventListener("click", () => zoomBy(ZOOM_STEP));
  byId("zoom-out").addEventListener("click", () => zoomBy(1 / ZOOM_STEP));
  byId("zoom-reset").addEventListener("click", () => zoomBy(0));
  follow(followOnMap);
}
