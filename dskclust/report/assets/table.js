// The table of clusters: searched, sorted, and shown a page at a time.

const PAGE = 50;
const table = { sort: "size", sign: -1, limit: PAGE, rows: [] };
const largestSize = clusters.reduce((most, cluster) => Math.max(most, cluster.size), 1);

// Case and Latin accents do not count.
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

// 3 for the cluster's id, 2 for its keywords, 1 for its examples, and 0 for no match.
function relevance(cluster, terms) {
  cluster.keywordText ??= folded([cluster.name, ...cluster.keywords].join("\n"));
  cluster.allText ??= cluster.keywordText + folded(cluster.examples.map((i) => data.examples[i]).join("\n"));
  if (terms.join() === String(cluster.cluster)) return 3;
  return [cluster.keywordText, cluster.allText].filter((text) => terms.every((t) => text.includes(t))).length;
}

function search(query) {
  byId("search").value = query;
  const terms = folded(query).split(/\s+/).filter(Boolean);
  for (const cluster of clusters) cluster.relevance = terms.length ? relevance(cluster, terms) : 0;
  table.limit = PAGE;
  update({ matches: terms.length ? new Set(clusters.filter((cluster) => cluster.relevance)) : null });
}

function drawTable() {
  const { sort, sign, limit } = table;
  const collator = new Intl.Collator(undefined, { numeric: true });
  const compare = sort === "name" ? collator.compare : (a, b) => a - b;
  const found = [...(state.matches ?? clusters)];
  found.sort((a, b) => b.relevance - a.relevance || sign * compare(a[sort], b[sort]));
  table.rows = found.slice(0, limit).map((cluster) => ({ cluster, row: tableRow(cluster) }));
  byId("rows").replaceChildren(...table.rows.map(({ row }) => row));
  byId("matches").textContent = state.matches ? `${number(found.length)} of ${number(clusters.length)} match` : "";
  byId("more").hidden = found.length <= limit;
  byId("more").textContent = `Show more (${number(found.length - limit)} left)`;
  for (const button of document.querySelectorAll("[data-sort]")) {
    const direction = sign > 0 ? "ascending" : "descending";
    button.parentElement.ariaSort = button.dataset.sort === sort ? direction : null;
  }
}

function tableRow(cluster) {
  const meter = element("div", { className: "meter", color: cluster.color });
  meter.style.width = `${Math.max(2, (100 * cluster.size) / largestSize)}%`;
  const name = element("button", { className: "link" }, dot(cluster), words(cluster.name, "clip"));
  return element(
    "tr",
    { onclick: () => update({ selected: cluster }) },
    element("td", { className: "number muted" }, String(cluster.cluster)),
    element("td", {}, name, words(otherKeywords(cluster), "clip muted")),
    element("td", { className: "number" }, number(cluster.size), meter),
    element("td", { className: "number optional" }, cluster.cohesion.toFixed(2)),
  );
}

function startTable() {
  byId("search").oninput = (event) => search(event.target.value);
  byId("more").onclick = () => {
    table.limit *= 3;
    update({ matches: state.matches });
  };
  for (const button of document.querySelectorAll("[data-sort]")) {
    const { sort } = button.dataset;
    button.onclick = () => {
      const first = sort === "size" || sort === "cohesion" ? -1 : 1;
      Object.assign(table, { sort, sign: sort === table.sort ? -table.sign : first });
      update({ matches: state.matches });
    };
  }
  listeners.push((changes) => {
    if ("matches" in changes) drawTable();
    for (const { cluster, row } of table.rows) row.classList.toggle("current", cluster === state.selected);
  });
}
