// A hue for each topic of the top level, and shades near it for the topics inside.

import { root } from "./topics.js";

const GOLDEN = 0.618034;
// Steps of the golden ratio keep any number of siblings apart. The result is from -1 to 1.
const spread = (rank, start) => 2 * ((start + rank * GOLDEN) % 1) - 1;

function paint(topic, lightness, hue, reach) {
  topic.color = `oklch(${lightness.toFixed(2)} 0.145 ${Math.round(hue)})`;
  topic.children.forEach((child, rank) => {
    const shade = Math.min(0.8, Math.max(0.5, lightness + [-0.06, 0.07, 0][rank % 3]));
    paint(child, shade, hue + reach * spread(rank, 0.5), reach * 0.7);
  });
}

root.children.forEach((topic, rank) =>
  paint(topic, [0.62, 0.68][rank % 2], 255 + 180 * spread(rank, 0.5), 20),
);

export const colorOf = (topic) => topic.color ?? "oklch(0.62 0.02 260)";
