// For paper: a table of every cluster, made when it is first needed.

import { columnsFor, tableRow } from "./columns.js";
import { byId, element, fill } from "./dom.js";
import { counted } from "./format.js";
import { isAt, root, topics } from "./topics.js";

function listAllClusters() {
  const clusters = topics.filter((topic) => isAt(topic, "cluster"));
  const columns = columnsFor(clusters, { level: "cluster", group: null });
  const themeRow = ({ id, name, size }) => {
    const text = [`Theme ${id}: `, element("bdi", {}, name), ` (${counted(size, "document")})`];
    return element("tr", {}, element("th", { colspan: columns.length, scope: "rowgroup" }, text));
  };
  const body = (top) => {
    const theme = [top, ...top.aliases].find(({ level }) => level === "theme");
    const inside = top.level === "theme" ? top.children : [top];
    return element(
      "tbody",
      {},
      theme && themeRow(theme),
      inside.map((topic) => tableRow(topic, columns)),
    );
  };
  const titles = element(
    "tr",
    {},
    columns.map(({ title, kind }) => element("th", { class: kind }, title)),
  );
  fill(
    byId("appendix"),
    element("h2", {}, `All ${counted(clusters.length, "cluster")}`),
    element("table", {}, element("thead", {}, titles), root.children.map(body)),
  );
}

export function startPrinting() {
  window.addEventListener("beforeprint", listAllClusters);
  matchMedia("print").addEventListener("change", ({ matches }) => matches && listAllClusters());
}
