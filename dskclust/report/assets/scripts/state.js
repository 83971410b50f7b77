// What the reader has chosen. Every view follows it, and so do the address and the Back button.

import { search } from "./search.js";
import { documents, groups, root, topicsByKey } from "./topics.js";

// `opened` is a sampled document or null, `matches` is what `query` found, and `scope` is the
// topic whose parts the table lists. The table and the charts count the documents of `group`.
export const state = {
  topic: root,
  opened: null,
  query: "",
  matches: null,
  scope: null,
  group: null,
};

// The search narrows the lists of all topics. Inside a topic, all its parts are listed.
export const narrowing = ({ scope, matches } = state) => (scope === root ? matches : null);

const followers = [];
// A frame with no address of its own, as in a notebook, may not write to the history.
const hasAddress = /^(file|https?):$/.test(location.protocol) && window.top === window;

// A follower is given the state as it was before the change.
export function follow(follower) {
  followers.push(follower);
}

// Such as "#cluster-3", or "#subtopic-41&document=7&q=stolen+cards".
export function addressOf({ topic, opened, query, group = state.group }) {
  const extras = new URLSearchParams({
    ...(opened && { document: opened.index }),
    ...(query && { q: query }),
    ...(group !== null && { group: groups.labels[group] }),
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
  { opened = null, scope = scopeFor(topic), query = state.query, group = state.group } = {},
) {
  const isEntered = query && topic.children.length;
  const next = { topic, opened, query, group, scope: isEntered ? topic : scope };
  go(next, addressOf(next) === addressOf(state));
}

export function setQuery(query, isSameStep = false) {
  if (query === state.query) return;
  const place = query ? { topic: root, opened: null, scope: root } : {};
  go({ ...state, ...place, query }, isSameStep);
}

function readAddress() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const opened = documents[Number.parseInt(parts.get("document"))] ?? null;
  const topic = topicsByKey.get([...parts.keys()][0]) ?? root;
  const group = groups?.labels.indexOf(parts.get("group")) ?? -1;
  show({
    topic,
    opened,
    query: parts.get("q") ?? "",
    group: group < 0 ? null : group,
    scope: topicsByKey.get(history.state?.scope) ?? scopeFor(topic),
  });
}

export function startState() {
  window.addEventListener("popstate", readAddress);
  readAddress();
}
