// Small pieces that several views share.

import { colorOf } from "./colors.js";
import { element } from "./dom.js";
import { showDetails } from "./focus.js";
import { capitalized, number } from "./format.js";
import { addressOf, select, state } from "./state.js";
import { sizeIn } from "./topics.js";
import { folded } from "./words.js";

export const dot = (topic) => element("span", { class: "dot", "--color": colorOf(topic) });
export const muted = (...children) => element("span", { class: "muted" }, children);
export const kindOf = (topic) => (topic.level ? `${capitalized(topic.level)} ${topic.id}` : "");

// Users' text with the words of the search marked.
export function highlighted(text) {
  const patterns = state.matches?.patterns ?? [];
  if (!patterns.length) return text;
  const anyWord = new RegExp(patterns.map(({ source }) => source).join("|"), "gu");
  const pieces = [];
  let end = 0;
  for (const { index, 0: word } of folded(text).matchAll(anyWord)) {
    pieces.push(text.slice(end, index));
    end = index + word.length;
    pieces.push(element("mark", {}, text.slice(index, end)));
  }
  return [pieces, text.slice(end)];
}

// The same within a line, where the text keeps its own direction.
export const marked = (text) => element("bdi", {}, highlighted(text));

// A true link, so that it can be copied or opened in a new tab. `choice` is as for `select`.
export function link(topic, choice, attributes, ...children) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const from = event.currentTarget.closest("section, aside");
    select(topic, choice);
    showDetails(from, event.detail === 0);
  };
  return element(
    "a",
    { href: addressOf({ query: state.query, topic, ...choice }), onclick, ...attributes },
    children,
  );
}

export function meter(topic, share) {
  return element("span", {
    class: "meter",
    "--color": colorOf(topic),
    "--share": Math.min(share, 1),
  });
}

// A list of topics with their sizes. `note` gives what to show after a topic's name.
// With a `group`, the sizes and the links are within it.
export function topicList(listed, note = () => null, group = null) {
  const choice = group === null ? {} : { group, query: "" };
  const row = (topic) => {
    const name = element("span", { class: "name" }, marked(topic.name), note(topic));
    const content = [dot(topic), name, muted(number(sizeIn(topic, group)))];
    return element("li", {}, link(topic, choice, { class: "row" }, content));
  };
  return listed.length > 0 && element("ul", { class: "topics" }, listed.map(row));
}

// Buttons of which one is pressed. `choices` are pairs of a value and its label.
export function switcher(choices, chosen, choose) {
  return choices.map(([value, label]) => {
    const onclick = (event) => {
      const group = event.currentTarget.parentElement;
      choose(value);
      group.querySelector('[aria-pressed="true"]')?.focus();
    };
    return element("button", { "aria-pressed": String(value === chosen), onclick }, label);
  });
}

// A list that shows `step` items at first, and more on request.
export function growingList(items, step, draw, attributes) {
  const list = element("ul", attributes);
  const more = element("button", { class: "more" });
  const grow = () => {
    const added = items.slice(list.children.length, 2 * list.children.length + step);
    list.append(...added.map((item) => element("li", {}, draw(item))));
    more.textContent = `${number(items.length - list.children.length)} more…`;
    more.hidden = list.children.length === items.length;
  };
  more.addEventListener("click", () => {
    const first = list.children.length;
    grow();
    list.children[first].querySelector("a")?.focus();
  });
  grow();
  return items.length > 0 && [list, more];
}
