// Start the views, and keep the selected cluster in the address so that a link can name it.

const panel = document.querySelector("aside");

function selectFromAddress() {
  const id = /^#cluster-(\d+)$/.exec(location.hash)?.[1];
  update({ selected: clusters[id] ?? root });
}

function rememberInAddress(node) {
  const hash = isCluster(node) ? `#cluster-${node.cluster}` : "";
  // A frame with no address of its own, as in a notebook, may not change it.
  if (hash !== location.hash && /^(file|https?):$/.test(location.protocol) && window.top === window) {
    history.replaceState(null, "", hash || location.pathname + location.search);
  }
}

document.querySelector("main").hidden = false;
byId("tree-section").hidden = nodes.length === 1;
startMap();
startTree();
startTable();
listeners.push(({ selected }) => {
  if (!selected) return;
  showDetail();
  panel.classList.toggle("open", isCluster(selected) || !selected.children.length);
  rememberInAddress(selected);
});
byId("close").onclick = () => panel.classList.remove("open");
window.onhashchange = selectFromAddress;
window.addEventListener("keydown", (event) => {
  if (event.key === "Escape") update({ selected: root });
});
search("");
selectFromAddress();
