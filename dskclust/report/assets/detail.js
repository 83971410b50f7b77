// The side panel: all that is known of the selected node.

function showDetail() {
  const node = state.selected;
  const inside = node.cluster < 0 ? clusters.filter((cluster) => holds(node, cluster)) : [];
  const largest = [...inside].sort((a, b) => b.size - a.size).slice(0, node === root ? 12 : 5);
  const isOverview = node === root && !isCluster(node);
  byId("detail").replaceChildren(
    element("p", { className: "link muted" }, ...(isOverview ? [] : [dot(node)]), kindOf(node, inside)),
    element("h2", { dir: "auto" }, title(node)),
    figures(node),
    ...part("Keywords", "keywords", node.keywords.map(keywordButton)),
    ...part("Largest clusters", "", largest.map(sizedLink)),
    ...part("Typical documents", "examples", isOverview ? [] : node.examples.map(example)),
    ...part("Nearest clusters", "", node.nearest.map((id) => sizedLink(clusters[id]))),
  );
  byId("detail").parentElement.scrollTop = 0;
}

function kindOf(node, inside) {
  if (node.cluster < 0) return node === root ? "Overview" : `Theme of ${counted(inside.length, "cluster")}`;
  return `${isCluster(node) ? "Cluster" : "Part of cluster"} ${node.cluster}`;
}

function figures(node) {
  const share = (100 * node.size) / Math.max(data.documents, 1);
  const figure = (name, value, hint = "") =>
    element("div", { title: hint }, element("dt", {}, name), element("dd", {}, value));
  return element(
    "dl",
    { className: "figures" },
    figure("Documents", number(node.size)),
    figure("Share", share > 0 && share < 0.01 ? "<0.01%" : `${share.toFixed(share < 1 ? 2 : 1)}%`),
    figure("Cohesion", node.cohesion.toFixed(2), "The documents' mean similarity to their centre, from 0 to 1"),
  );
}

function part(heading, className, items) {
  if (!items.length) return [];
  const list = element("ul", { className }, ...items.map((item) => element("li", {}, item)));
  return [element("h3", {}, heading), list];
}

function keywordButton(keyword) {
  const onclick = () => {
    search(keyword);
    byId("table-section").scrollIntoView();
  };
  return element("button", { dir: "auto", title: "Search for this keyword", onclick }, keyword);
}

function sizedLink(node) {
  return link(node, element("span", { className: "muted" }, number(node.size)));
}

function example(index) {
  const [id, text] = data.examples[index];
  const name = element("div", { className: text ? "muted" : "" }, "id ", element("bdi", {}, id));
  return element("div", {}, words(text), name);
}
