// The bar at the top, with the path to the selection and the search box, and the page's keys.

import { byId, element, fill } from "./dom.js";
import { areInFlow, enterSection, leaveDetails, showDetails } from "./focus.js";
import { counted } from "./format.js";
import { kindOf } from "./parts.js";
import { addressOf, follow, select, setQuery, state } from "./state.js";
import { noise, pathTo, root } from "./topics.js";

const TYPING_PAUSE_MS = 120;
const pageTitle = document.title;
const SEARCH_PAUSE_MS = 2000;
let typing = null;
// The search that is still being typed, if any.
let draft = null;

// Typing on is one step of the history. Enter, a long pause or other words begin the next.
function searchFor(query) {
  const goesOn =
    draft?.query === state.query &&
    state.topic === root &&
    performance.now() - draft.time < SEARCH_PAUSE_MS &&
    (query.startsWith(draft.query) || draft.query.startsWith(query));
  setQuery(query, goesOn);
  draft = { query, time: performance.now() };
}

function crumb(topic) {
  const choice = { topic, query: topic === root ? "" : state.query };
  const onclick = (event) => {
    event.preventDefault();
    select(topic, choice);
    if (event.detail === 0) byId("path").querySelector("[aria-current]").focus();
  };
  const attributes = {
    href: addressOf(choice),
    "aria-current": topic === state.topic && "location",
    onclick,
  };
  return element("li", {}, element("a", attributes, element("bdi", {}, topic.name)));
}

function announcement({ topic, opened, matches }) {
  if (opened?.id) return `Document ${opened.id}, in ${topic.name}`;
  if (topic === root && matches)
    return `${counted(matches.topics.size - matches.topics.has(noise), "topic")} found`;
  return `${kindOf(topic)} ${topic.name}, ${counted(topic.size, "document")}`;
}

function drawToolbar() {
  clearTimeout(typing);
  if (byId("search").value !== state.query) byId("search").value = state.query;
  fill(byId("path"), [root, ...pathTo(state.topic)].map(crumb));
  byId("announcer").textContent = announcement(state);
  document.title = state.topic === root ? pageTitle : `${state.topic.name} · ${pageTitle}`;
}

function onPageKey(event) {
  if (event.key === "Escape" && !leaveDetails()) {
    if (byId("search").value) select(state.topic, { query: "" });
    else select(root);
  } else if (event.key === "/" && !event.target.matches("input, select")) {
    event.preventDefault();
    byId("search").focus();
    byId("search").select();
  }
}

export function startToolbar() {
  const box = byId("search");
  box.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => searchFor(box.value), TYPING_PAUSE_MS);
  });
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    clearTimeout(typing);
    searchFor(box.value);
    draft = null;
    showDetails(box.parentElement, true);
  });
  for (const button of byId("skip").children) {
    button.addEventListener("click", () => {
      enterSection(byId(button.value));
      if (!areInFlow()) return;
      byId(button.value).scrollIntoView();
      byId(button.value).querySelector('[aria-selected="true"]')?.scrollIntoView({ block: "center" });
    });
  }
  byId("noise")?.addEventListener("click", (event) => {
    event.preventDefault();
    select(noise);
    showDetails(null, event.detail === 0);
  });
  window.addEventListener("keydown", onPageKey);
  follow(drawToolbar);
}
