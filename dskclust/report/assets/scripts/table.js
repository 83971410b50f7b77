// The table: the parts of the selection or the matches of the search, sorted, a page at a time.

import { columnsFor, tableRow } from "./columns.js";
import { byId, element, fill, itemForKey, keepTabStop } from "./dom.js";
import { showDetails } from "./focus.js";
import { capitalized, number } from "./format.js";
import { dot, marked, muted, switcher } from "./parts.js";
import { follow, narrowing, select, state } from "./state.js";
import { groups, holds, isAt, levels, root, sizeIn, topics } from "./topics.js";

const PAGE = 25;
const collator = new Intl.Collator(undefined, { numeric: true });
// `sort` is a column's title. A `level` of null is all levels.
const listing = { level: "cluster", sort: "Size", ascends: false, page: 0 };
// Paper has room for every row, and no use for buttons.
let isOnPaper = false;

const levelsOffered = () =>
  narrowing() ? levels : levels.slice(levels.indexOf(state.scope.level) + 1);

function topicsAt(level) {
  const isListed = (topic) =>
    narrowing() ? state.matches.topics.has(topic) : holds(state.scope, topic);
  const isInGroup = (topic) => state.group === null || sizeIn(topic, state.group) > 0;
  return topics.filter(
    (topic) => (!level || isAt(topic, level)) && isListed(topic) && isInGroup(topic),
  );
}

function change(changes) {
  Object.assign(listing, { page: 0 }, changes);
  drawTable();
}

function drawTableBar() {
  const [{ scope }, matches] = [state, narrowing()];
  const inScope = scope !== root && ["Inside ", dot(scope), " ", marked(scope.name)];
  fill(byId("table-title"), matches ? "Matching topics" : inScope || "All topics");
  const label = (level) => [
    level ? `${capitalized(level)}s ` : "All ",
    muted(number(topicsAt(level).length)),
  ];
  const offered = matches && levels.length > 1 ? [null, ...levels] : levelsOffered();
  const choices = offered.map((level) => [level, label(level)]);
  fill(
    byId("levels"),
    switcher(choices, listing.level, (level) => change({ level })),
  );
}

function header({ title, kind, value, ascends = false }) {
  const isSorted = title === listing.sort;
  const onclick = () => {
    change({ sort: title, ascends: isSorted ? !listing.ascends : ascends });
    byId("columns").querySelector("[aria-sort] button").focus();
  };
  const order = isSorted && (listing.ascends ? "ascending" : "descending");
  const content = value && !isOnPaper ? element("button", { onclick }, title) : title;
  return element("th", { scope: "col", class: kind, "aria-sort": order }, content);
}

function sortRows(rows, columns) {
  const { value } = columns.find(({ title }) => title === listing.sort);
  const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
  rows.sort((a, b) => (listing.ascends ? 1 : -1) * compare(value(a), value(b)) || b.size - a.size);
}

function drawRows(shown, columns) {
  const row = (topic) => {
    const onclick = ({ target }) => {
      if (target.closest("a") || !getSelection().isCollapsed) return;
      select(topic, { scope: state.scope });
      showDetails(byId("table-section"), false);
    };
    return tableRow(topic, columns, { onclick, "aria-current": topic === state.topic && "true" });
  };
  const links = [...fill(byId("rows"), shown.map(row)).querySelectorAll("a")];
  keepTabStop(links, links[shown.indexOf(state.topic)] ?? links[0]);
}

function drawTable({ findSelection = false } = {}) {
  const rows = topicsAt(listing.level);
  const columns = columnsFor(rows, { ...listing, group: state.group, scores: narrowing()?.topics });
  sortRows(rows, columns);
  const place = findSelection ? rows.indexOf(state.topic) : -1;
  if (place >= 0) listing.page = Math.floor(place / PAGE);
  const start = isOnPaper ? 0 : listing.page * PAGE;
  const end = isOnPaper ? rows.length : Math.min(start + PAGE, rows.length);
  drawTableBar();
  fill(byId("columns"), columns.map(header));
  drawRows(rows.slice(start, end), columns);
  byId("range").textContent = rows.length
    ? `${number(start + 1)}–${number(end)} of ${number(rows.length)}`
    : "None";
  byId("previous").disabled = start === 0;
  byId("next").disabled = end === rows.length;
  byId("pager").hidden = rows.length > 0 && rows.length <= PAGE;
}

// Keep the reader's choice of level while it still shows the selection.
function levelAfter(before) {
  const [{ topic, scope }, matches] = [state, narrowing()];
  let { level } = listing;
  if (matches && !narrowing(before)) level = levels.length > 1 ? null : "cluster";
  if (!matches && (narrowing(before) || scope !== before.scope)) {
    level = scope.level === "cluster" ? "subtopic" : "cluster";
  }
  const isMissed = level && topic !== scope && !isAt(topic, level);
  return isMissed && levelsOffered().includes(topic.level) ? topic.level : level;
}

function followInTable(before) {
  const [{ scope }, matches] = [state, narrowing()];
  const [level, isNewSearch] = [levelAfter(before), matches !== narrowing(before)];
  if (isNewSearch) Object.assign(listing, { sort: matches ? "Match" : "Size", ascends: false });
  if (isNewSearch || scope !== before.scope || level !== listing.level) listing.page = 0;
  if (state.group !== before.group) listing.page = 0;
  listing.level = level;
  byId("group").selectedIndex = (state.group ?? -1) + 1;
  byId("table-section").classList.toggle("whole", scope === root && !matches && state.group === null);
  drawTable({ findSelection: true });
}

function onRowKey(event) {
  const links = [...byId("rows").querySelectorAll("a")];
  const next = itemForKey(links, event);
  if (!next) return;
  event.preventDefault();
  keepTabStop(links, next);
  next.focus();
}

function turnPage(step) {
  change({ page: listing.page + step });
  byId("table-section").scrollIntoView();
  byId("rows").querySelector("a").focus({ preventScroll: true });
}

function setOnPaper(value) {
  isOnPaper = value;
  drawTable();
}

export function startTable() {
  byId("rows").addEventListener("keydown", onRowKey);
  byId("previous").addEventListener("click", () => turnPage(-1));
  byId("next").addEventListener("click", () => turnPage(1));
  byId("group").hidden = !groups;
  for (const label of groups?.labels ?? []) byId("group").append(element("option", {}, label));
  byId("group").addEventListener("change", ({ target }) => {
    select(state.topic, { ...state, group: target.selectedIndex ? target.selectedIndex - 1 : null });
  });
  window.addEventListener("beforeprint", () => setOnPaper(true));
  window.addEventListener("afterprint", () => setOnPaper(false));
  follow(followInTable);
}
