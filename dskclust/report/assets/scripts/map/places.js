// Where a topic lies on the map.

import { root } from "../topics.js";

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

// The mean of the nearer half of the dots, found twice over: the bulk of a topic in several pieces.
export function heartOf(topic) {
  if (topic.heart) return topic.heart;
  let dots = dotsOf(topic);
  let heart = { x: quantiles(dots, "x", [0.5])[0], y: quantiles(dots, "y", [0.5])[0] };
  for (let round = 0; round < 2; round++) {
    const distance = ({ x, y }) => (x - heart.x) ** 2 + (y - heart.y) ** 2;
    dots = dots.toSorted((a, b) => distance(a) - distance(b)).slice(0, Math.ceil(dots.length / 2));
    const mean = (axis) => dots.reduce((sum, sampled) => sum + sampled[axis], 0) / dots.length;
    heart = { x: mean("x"), y: mean("y") };
  }
  return (topic.heart = heart);
}
