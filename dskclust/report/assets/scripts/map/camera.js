// The part of the map that is in view, and moving it.

import { root } from "../topics.js";
import { boxOf } from "./places.js";

const MARGIN = 18;
const MOST_ZOOM = 60;
const MOST_STRETCH = 1.4;
const FLIGHT_MS = 320;
const whole = boxOf(root);

// `width` and `height` are the frame's, in pixels. At a `zoom` of 1 the whole map fits.
export const camera = { x: whole.x, y: whole.y, zoom: 1, width: 1, height: 1, onMove: () => {} };
let flight = null;

const clamped = (value, least, most) => Math.min(Math.max(value, least), most);

// The pixels for a unit of x and of y at which a box fills the frame.
function scalesToFill({ width, height }) {
  const filling = (pixels, length) => Math.max(pixels - 2 * MARGIN, 1) / Math.max(length, 1e-3);
  return [filling(camera.width, width), filling(camera.height, height)];
}

// The map's axes mean nothing, so one may be stretched a little to use the room.
function scales(zoom = camera.zoom) {
  const filling = scalesToFill(whole);
  return filling.map((scale) => zoom * Math.min(scale, MOST_STRETCH * Math.min(...filling)));
}

// A function from a place on the map to pixels.
export function projection() {
  const [across, up] = scales();
  return ({ x, y }) => [
    camera.width / 2 + (x - camera.x) * across,
    camera.height / 2 - (y - camera.y) * up,
  ];
}

export const isInView = ([x, y]) => x >= 0 && x <= camera.width && y >= 0 && y <= camera.height;

// The middle of the view stays within the map, and nearer to its middle the less it is zoomed.
function allowed({ x, y, zoom }) {
  const kept = clamped(zoom, 1, MOST_ZOOM);
  const reach = Math.min(1, 2 * (1 - 1 / kept)) / 2;
  const near = (value, middle, length) =>
    clamped(value, middle - reach * length, middle + reach * length);
  return { x: near(x, whole.x, whole.width), y: near(y, whole.y, whole.height), zoom: kept };
}

function moveTo(view) {
  cancelAnimationFrame(flight);
  Object.assign(camera, allowed(view)).onMove();
}

export function panBy(right, down, zoom = camera.zoom) {
  const [across, up] = scales();
  moveTo({ x: camera.x - right / across, y: camera.y + down / up, zoom });
}

// Zoom, keeping in place what lies at a pixel.
export function zoomBy(factor, [x, y] = [camera.width / 2, camera.height / 2]) {
  const zoom = clamped(camera.zoom * factor, 1, MOST_ZOOM);
  const shift = 1 - camera.zoom / zoom;
  panBy((camera.width / 2 - x) * shift, (camera.height / 2 - y) * shift, zoom);
}

export function flyTo(view) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return moveTo(view);
  const [from, to, start] = [{ ...camera }, allowed(view), performance.now()];
  const step = () => {
    const done = 1 - (1 - Math.min((performance.now() - start) / FLIGHT_MS, 1)) ** 3;
    const between = (a, b) => a + (b - a) * done;
    moveTo({
      x: between(from.x, to.x),
      y: between(from.y, to.y),
      zoom: 1 / between(1 / from.zoom, 1 / to.zoom),
    });
    if (done < 1) flight = requestAnimationFrame(step);
  };
  step();
}

// The view that shows a topic with some of its surroundings, and is zoomed by `most` at most.
export function viewOf(topic, most) {
  const box = boxOf(topic);
  const zooms = scalesToFill(box).map((scale, axis) => (0.7 * scale) / scales(1)[axis]);
  return { ...box, zoom: topic === root ? 1 : Math.min(most, ...zooms) };
}
