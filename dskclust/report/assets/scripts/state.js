// What the reader has chosen. Every view follows it, and so do the address and the Back button.

import { search } from "./search.js";
import { documents, root, topicsByKey } from "./topics.js";

// `opened` is a sampled document or null, `matches` is what `query` found, and `scope` is the
// topic whose parts the table lists.
export const state = { topic: root, opened: null, query: "", matches: null, scope: null };

const followers = [];
// A frame with no address of its own, as in a notebook, may not write to the history.
const hasAddress = /^(file|https?):$/.test(location.protocol) && window.top === window;

// A follower is given the state as it was before the change.
export function follow(follower) {
  followers.push(follower);
}

// Such as "#cluster-3", or "#subtopic-41&document=7&q=stolen+cards".
export function addressOf({ topic, opened, query }) {
  const extras = new URLSearchParams({
    ...(opened && { document: opened.index }),
    ...(query && { q: query }),
  });
  return `#${[topic.key, String(extras)].filter(Boolean).join("&")}`;
}

const scopeFor = (topic) => (topic.children.length ? topic : (topic.parent ?? root));

function show(next) {
  const matches = next.query === state.query ? state.matches : search(next.query);
  const before = { ...state };
  Object.assign(state, next, { matches });
  for (const follower of followers) follower(before);
}

function go(next, isSameStep) {
  if (hasAddress)
    history[isSameStep ? "replaceState" : "pushState"](
      { scope: next.scope.key },
      "",
      addressOf(next),
    );
  show(next);
}

export function select(
  topic,
  { opened = null, scope = scopeFor(topic), query = state.query } = {},
) {
  const next = { topic, opened, query, scope };
  go(next, addressOf(next) === addressOf(state));
}

// Typing on is one step of the history, not one for each letter.
export function setQuery(query) {
  if (query === state.query) return;
  if (query)
    go({ topic: root, opened: null, query, scope: root }, !!state.query && state.topic === root);
  else select(state.topic, { opened: state.opened, query });
}

function readAddress() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const opened = documents[Number.parseInt(parts.get("document"))] ?? null;
  const topic = topicsByKey.get([...parts.keys()][0]) ?? opened?.topic ?? root;
  show({
    topic,
    opened,
    query: parts.get("q") ?? "",
    scope: topicsByKey.get(history.state?.scope) ?? scopeFor(topic),
  });
}

export function startState() {
  window.addEventListener("popstate", readAddress);
  readAddress();
}
