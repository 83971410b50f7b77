// Hues far apart for the parts of each topic on the way to the selection. Elsewhere, the parts of a
// topic have shades near its own hue.

import { follow, state } from "./state.js";
import { holds, root } from "./topics.js";

const GOLDEN = 0.618034;
const FIRST_HUE = 255;
// Steps of the golden ratio keep any number of siblings apart. The result is from -1 to 1.
const spread = (rank, start) => 2 * ((start + rank * GOLDEN) % 1) - 1;

function paint(topic, lightness, hue, reach) {
  topic.color = `oklch(${lightness.toFixed(2)} 0.145 ${Math.round(hue)})`;
  const isOpen = holds(topic, state.topic);
  topic.children.forEach((child, rank) => {
    const shade = Math.min(0.8, Math.max(0.5, lightness + [-0.06, 0.07, 0][rank % 3]));
    if (isOpen) paint(child, [0.62, 0.68][rank % 2], hue + 180 * spread(rank, 0.5), 20);
    else paint(child, shade, hue + reach * spread(rank, 0.5), reach * 0.7);
  });
}

export const startColors = () => follow(() => paint(root, 0.62, FIRST_HUE, 0));

export const colorOf = (topic) => (topic.level ? topic.color : "oklch(0.62 0.02 260)");
