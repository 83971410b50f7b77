// Where a topic lies on the map.

import { root } from "../topics.js";

const HEART_SAMPLE = 80;

export const isMapped = (sampled) => Number.isFinite(sampled.x);
export const dotsOf = (topic) => (topic.dots ??= topic.documents.filter(isMapped));

function quantiles(dots, axis, shares) {
  const values = Float64Array.from(dots, (sampled) => sampled[axis]).sort();
  return shares.map((share) => values[Math.round(share * (values.length - 1))] ?? 0.5);
}

// The middle and the size of the box that holds a topic's dots, less a few strays.
export function boxOf(topic) {
  const stray = topic === root ? 0 : 0.07;
  const [[left, right], [low, high]] = ["x", "y"].map((axis) =>
    quantiles(dotsOf(topic), axis, [stray, 1 - stray]),
  );
  return { x: (left + right) / 2, y: (low + high) / 2, width: right - left, height: high - low };
}

// The dot with a third of the others nearest around it: a topic's middle may lie between its pieces.
export function heartOf(topic) {
  if (topic.heart) return topic.heart;
  const step = Math.ceil(dotsOf(topic).length / HEART_SAMPLE);
  const dots = dotsOf(topic).filter((_, i) => i % step === 0);
  const reaches = dots.map(({ x, y }) => {
    const distances = Float64Array.from(dots, (other) => Math.hypot(other.x - x, other.y - y));
    return distances.sort()[Math.floor(dots.length / 3)];
  });
  const { x, y } = dots[reaches.indexOf(Math.min(...reaches))];
  return (topic.heart = { x, y });
}
