// The tree: columns of bands, each column a finer cut of the node that is zoomed into.

const trail = [root];
let bands = [];

// Split the largest nodes until there are `count`. Clusters open only when zoomed into.
function finer(cut, count, top) {
  const result = [...cut];
  const opens = (node) => node.children.length && (node.cluster < 0 || top.cluster >= 0);
  while (result.length < count) {
    const largest = result.filter(opens).sort((a, b) => b.size - a.size)[0];
    if (!largest) break;
    result.splice(result.indexOf(largest), 1, ...largest.children);
  }
  return result;
}

function cutsOf(top) {
  const whole = finer([top], 25, top);
  const finest = whole.length < 25 ? whole : finer([top], 18, top);
  const room = Math.max(1, Math.floor(byId("tree").clientWidth / 270));
  const nColumns = Math.min(room, 3, Math.ceil(finest.length / 4));
  const counts = Array.from({ length: nColumns }, (_, i) => finest.length ** ((i + 1) / nColumns));
  return counts.map((count) => finer([top], Math.round(count), top));
}

function drawTree() {
  const [top, grid] = [trail.at(-1), byId("tree")];
  const cuts = cutsOf(top);
  const rows = cuts.at(-1);
  const height = Math.min(440, 60 * rows.length);
  const heights = rows.map((row) => Math.min(140, Math.max(23, (height * row.size) / (top.size || 1))));
  grid.style.gridTemplateColumns = `repeat(${cuts.length}, minmax(0, 1fr))`;
  grid.style.gridTemplateRows = heights.map((value) => `${value}px`).join(" ");
  bands = [...new Set(cuts.flat())].map((node) => {
    const columns = cuts.map((cut) => cut.includes(node));
    const inside = rows.map((row) => holds(node, row));
    const room = heights.reduce((sum, value, i) => sum + (value + 2) * inside[i], 0);
    const button = band(node, Math.floor((room - 25) / 19));
    const [from, to] = ["indexOf", "lastIndexOf"].map((end) => [inside, columns].map((v) => v[end](true)));
    button.style.gridArea = `${from[0] + 1} / ${from[1] + 1} / ${to[0] + 2} / ${to[1] + 2}`;
    return { node, button };
  });
  grid.replaceChildren(...bands.map(({ button }) => button));
  drawTrail();
  markBands();
}

function band(node, spareLines) {
  const label = element("div", {}, words(title(node), "clip"));
  if (spareLines > 0) label.append(words(otherKeywords(node), spareLines < 4 ? "clip muted" : "muted"));
  const size = element("span", { className: "muted" }, number(node.size), node.children.length ? " ›" : "");
  const onclick = () => {
    if (node.children.length && node !== trail.at(-1)) zoomTree([...trail, node]);
    update({ selected: node });
  };
  const hint = node.keywords.join(", ");
  return element("button", { className: "band", color: node.color, title: hint, onclick }, label, size);
}

function zoomTree(path) {
  trail.splice(0, trail.length, ...path);
  drawTree();
  byId("trail").lastChild.focus({ preventScroll: true });
}

function drawTrail() {
  const steps = trail.flatMap((node, i) => {
    const onclick = () => {
      zoomTree(trail.slice(0, i + 1));
      update({ selected: node });
    };
    return ["›", element("button", { className: "clip", dir: "auto", onclick }, title(node))];
  });
  byId("trail").replaceChildren(...steps.slice(1));
}

function markBands() {
  for (const { node, button } of bands) {
    button.classList.toggle("current", holds(node, state.selected));
    button.ariaCurrent = node === state.selected;
  }
}

function startTree() {
  let width = byId("tree").clientWidth;
  window.addEventListener("resize", () => {
    if (width !== byId("tree").clientWidth) drawTree();
    width = byId("tree").clientWidth;
  });
  listeners.push(() => {
    const depth = trail.findLastIndex((node) => holds(node, state.selected)) + 1;
    if (depth === trail.length) return markBands();
    trail.length = depth;
    drawTree();
  });
  drawTree();
}
