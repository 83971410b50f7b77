// The tree: an outline of the levels, open down to the selection.

import { byId, element, fill, itemForKey, keepTabStop, reveal } from "./dom.js";
import { showDetails } from "./focus.js";
import { number } from "./format.js";
import { dot, marked, muted } from "./parts.js";
import { bestFirst } from "./search.js";
import { follow, select, state } from "./state.js";
import { noise, pathTo, root } from "./topics.js";

const BRANCHES_AT_FIRST = 60;

// The open topics, each with the number of its children that are shown.
const unfolded = new Map();
let branches = [];
// In a search, the topics that lead to the best matches come first.
let searchRanks = new Map();

const isOnPath = (topic) => pathTo(state.topic).includes(topic);

function childrenShown(topic) {
  const children = topic === root && noise.size ? [...root.children, noise] : topic.children;
  if (!state.matches) return children;
  const rank = (child) => searchRanks.get(child) ?? searchRanks.size;
  const isKept = (child) => isOnPath(topic) || searchRanks.has(child) || isOnPath(child);
  const kept = children.filter(isKept);
  return kept.sort((a, b) => rank(a) - rank(b));
}

// A branch is a topic, or else stands for the `hidden` last children of its `parent`.
function branchesOf(parent, depth) {
  const [children, limit] = [childrenShown(parent), unfolded.get(parent)];
  const shown = children.filter((child, rank) => rank < limit || isOnPath(child));
  const rows = shown.flatMap((topic) => {
    const branch = {
      topic,
      parent,
      depth,
      rank: children.indexOf(topic) + 1,
      count: children.length,
    };
    return [branch, ...(unfolded.has(topic) ? branchesOf(topic, depth + 1) : [])];
  });
  const hidden = children.length - shown.length;
  return hidden ? [...rows, { parent, depth, hidden }] : rows;
}

function branchElement({ topic, depth, rank, count, hidden }) {
  const shared = { role: "treeitem", "aria-level": depth, "--depth": depth };
  if (!topic) return element("li", { ...shared, class: "rest" }, `${number(hidden)} more…`);
  const attributes = {
    ...shared,
    "aria-posinset": rank,
    "aria-setsize": count,
    "aria-selected": String(topic === state.topic),
    "aria-expanded": childrenShown(topic).length > 0 && String(unfolded.has(topic)),
  };
  const name = element("span", { class: "name" }, marked(topic.name));
  return element(
    "li",
    attributes,
    element("span", { class: "twist" }),
    dot(topic),
    name,
    muted(number(topic.size)),
  );
}

// `stop` is the topic at which the keyboard enters the tree, or its place among the branches.
function drawTree(stop) {
  const hadFocus = byId("tree").contains(document.activeElement);
  branches = branchesOf(root, 1);
  const items = branches.map(branchElement);
  const item =
    items[typeof stop === "number" ? stop : branches.findIndex(({ topic }) => topic === stop)] ??
    items[0];
  fill(byId("tree"), items);
  keepTabStop(items, item);
  if (hadFocus) item?.focus({ preventScroll: true });
  if (item) reveal(item, byId("tree"));
}

function toggle(topic) {
  if (!unfolded.delete(topic)) unfolded.set(topic, BRANCHES_AT_FIRST);
  drawTree(topic);
}

function choose(place) {
  const { topic, parent } = branches[place];
  if (topic) return select(topic);
  unfolded.set(parent, 3 * unfolded.get(parent));
  drawTree(place);
}

function onTreeClick({ target }) {
  const item = target.closest("li");
  if (!item) return;
  const place = [...byId("tree").children].indexOf(item);
  const { topic } = branches[place];
  if (item.ariaExpanded && target.matches(".twist")) return toggle(topic);
  choose(place);
  if (topic) showDetails(byId("tree-section"), false);
}

function onTreeKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const items = [...byId("tree").children];
  const place = items.indexOf(event.target);
  const { topic, parent } = branches[place];
  const { ariaExpanded } = event.target;
  const moveTo = (item) => {
    keepTabStop(items, item);
    item.focus();
  };
  const parentItem = items[branches.findIndex((branch) => branch.topic === parent)] ?? event.target;
  const actions = {
    ArrowRight: () =>
      ariaExpanded === "true" ? moveTo(items[place + 1]) : ariaExpanded && toggle(topic),
    ArrowLeft: () => (ariaExpanded === "true" ? toggle(topic) : moveTo(parentItem)),
    " ": () => choose(place),
    Enter: () => {
      choose(place);
      if (topic) showDetails(byId("tree-section"), true);
    },
  };
  const next = itemForKey(items, event);
  if (next) moveTo(next);
  else if (event.key in actions) actions[event.key]();
  else return;
  event.preventDefault();
}

// Open the way to the selection, or to the best matches of a search.
function followInTree() {
  const { topic, matches } = state;
  const found = matches ? bestFirst(matches.topics) : [];
  searchRanks = new Map([...new Set(found.flatMap(pathTo))].map((branch, rank) => [branch, rank]));
  const best = topic === root ? found.slice(0, 5) : [];
  const wanted = [root, ...pathTo(topic), ...best.flatMap(({ parent }) => pathTo(parent))];
  // Folding other branches under the reader's pointer would move what was just clicked.
  if (!byId("tree").contains(document.activeElement)) unfolded.clear();
  for (const branch of wanted) unfolded.set(branch, unfolded.get(branch) ?? BRANCHES_AT_FIRST);
  drawTree(topic);
}

export function startTree() {
  byId("tree").addEventListener("click", onTreeClick);
  byId("tree").addEventListener("keydown", onTreeKey);
  follow(followInTree);
}
