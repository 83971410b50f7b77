// Painting the sampled documents, and finding the one at a pixel.

import { colorOf } from "../colors.js";
import { state } from "../state.js";
import { holds, root } from "../topics.js";
import { camera, isInView, projection } from "./camera.js";
import { dotsOf } from "./places.js";

const OPACITIES = { faded: 0.13, near: 0.25, lit: 0.9 };

// The selection is always lit. With none, the matches of the search are.
function emphasis(sampled) {
  const { topic, matches } = state;
  if (topic !== root && holds(topic, sampled.topic)) return "lit";
  if (!matches && topic === root) return "lit";
  if (!matches)
    return topic.parent !== root && holds(topic.parent, sampled.topic) ? "near" : "faded";
  if (!matches.documents.has(sampled) && !matches.named.has(sampled.topic)) return "faded";
  return topic === root ? "lit" : "near";
}

// For each emphasis, from the back to the front, the dots of each colour.
export function dotLayers() {
  const layers = Object.fromEntries(Object.keys(OPACITIES).map((name) => [name, new Map()]));
  for (const sampled of dotsOf(root)) {
    const [layer, color] = [layers[emphasis(sampled)], colorOf(sampled.topic)];
    if (!layer.has(color)) layer.set(color, []);
    layer.get(color).push(sampled);
  }
  return layers;
}

// `ringed` are dots to draw a ring around.
export function paintDots(canvas, layers, ringed) {
  const ratio = Math.max(window.devicePixelRatio, 1);
  [canvas.width, canvas.height] = [camera.width * ratio, camera.height * ratio];
  const [context, project] = [canvas.getContext("2d"), projection()];
  context.scale(ratio, ratio);
  const spacing = Math.sqrt((camera.width * camera.height * camera.zoom) / dotsOf(root).length);
  const radius = Math.min(5, Math.max(1.2, 0.22 * spacing));
  const trace = (dots, size) => {
    context.beginPath();
    for (const [x, y] of dots.map(project).filter(isInView)) {
      context.moveTo(x + size, y);
      context.arc(x, y, size, 0, 2 * Math.PI);
    }
  };
  for (const [name, layer] of Object.entries(layers)) {
    context.globalAlpha = OPACITIES[name];
    for (const [color, dots] of layer) {
      context.fillStyle = color;
      trace(dots, name === "lit" && layers.faded.size ? radius + 0.8 : radius);
      context.fill();
    }
  }
  Object.assign(context, {
    globalAlpha: 1,
    lineWidth: 2,
    strokeStyle: getComputedStyle(canvas).color,
  });
  trace(ringed, radius + 4);
  context.stroke();
}

// The dot in view with the least cost, which is a function of its offset from a pixel.
export function cheapestDot([x, y], cost) {
  const project = projection();
  let [found, least] = [null, Infinity];
  for (const sampled of dotsOf(root)) {
    const pixel = project(sampled);
    const value = isInView(pixel) ? cost(pixel[0] - x, pixel[1] - y) : Infinity;
    if (value < least) [found, least] = [sampled, value];
  }
  return found;
}

export const dotNear = (pixel, reach) =>
  cheapestDot(pixel, (right, down) =>
    Math.hypot(right, down) <= reach ? Math.hypot(right, down) : Infinity,
  );
