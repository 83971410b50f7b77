// The data as a tree of nodes, what the reader has chosen, and ways to build elements.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function records(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, i) => Object.fromEntries(names.map((n) => [n, columns[n][i]])));
}

// Children come before their parents, so the last node is the root.
const nodes = records(data.nodes).map((node) => ({ ...node, children: [] }));
const root = nodes.at(-1);
const clusters = [];
for (const node of nodes) {
  node.parent = nodes[node.parent];
  node.parent?.children.push(node);
  if (node.cluster >= 0) clusters[node.cluster] = node;
}
const isCluster = (node) => clusters[node.cluster] === node;

// Number the leaves from left to right: a node then holds the range from `first` to `stop`.
for (const node of nodes) {
  node.children.sort((a, b) => b.size - a.size);
  node.leaves = node.children.reduce((sum, child) => sum + child.leaves, 0) || 1;
}
root.first = 0;
for (const node of [...nodes].reverse()) {
  node.stop = node.first + node.leaves;
  let first = node.first;
  for (const child of node.children) {
    child.first = first;
    first += child.leaves;
  }
}
const holds = (outer, inner) => outer.first <= inner.first && inner.stop <= outer.stop;
const overlaps = (a, b) => holds(a, b) || holds(b, a);

// Hue follows the tree, so a theme has one family of colours; lightness tells siblings apart.
[...clusters].sort((a, b) => a.first - b.first).forEach((cluster, i) => {
  const hue = 255 + (350 * i) / clusters.length;
  cluster.hues = [hue, hue];
  cluster.color = `oklch(${[0.58, 0.74, 0.66][i % 3]} 0.15 ${hue})`;
});
for (const node of nodes) {
  if (node.cluster >= 0) {
    node.color = clusters[node.cluster].color;
  } else {
    node.hues = [node.children[0].hues[0], node.children[1].hues[1]];
    node.color = `oklch(0.66 0.12 ${(node.hues[0] + node.hues[1]) / 2})`;
  }
}

// `selected` is a node; `matches` is the set of clusters that the search found, or null.
const state = { selected: root, matches: null };
const listeners = [];

function update(changes) {
  Object.assign(state, changes);
  for (const listener of listeners) listener(changes);
}

const number = (value) => value.toLocaleString("en-US");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const title = (node) => (node === root && !isCluster(node) ? "All clusters" : node.name);
const otherKeywords = (node) => node.keywords.filter((k) => !node.name.split(", ").includes(k)).join(", ");

// Strings among the children become text nodes: nothing is ever parsed as HTML.
function element(tag, properties = {}, ...children) {
  const { color, ...others } = properties;
  const made = Object.assign(document.createElement(tag), others);
  if (color) made.style.setProperty("--color", color);
  made.append(...children);
  return made;
}

const words = (text, className = "") => element("div", { dir: "auto", className }, text);
const dot = (node) => element("span", { className: "dot", color: node.color });

function link(node, ...after) {
  const onclick = () => update({ selected: node });
  return element("button", { className: "link", onclick }, dot(node), words(title(node), "clip"), ...after);
}
