// Building elements. Strings among the children become text nodes: nothing is parsed as HTML.

export const byId = (id) => document.getElementById(id);

// An attribute named like "--color" is a style property, and one named like "onclick" a listener.
// Attributes and children that are null or false are left out.
export function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter(isGiven));
  return parent;
}

const isGiven = (value) => value !== null && value !== undefined && value !== false;

function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (!isGiven(value)) continue;
    if (name.startsWith("--")) made.style.setProperty(name, value);
    else if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else made.setAttribute(name, value);
  }
  return fill(made, children);
}

// Scroll a pane, and never the page, just enough to show one of its items.
export function reveal(item, pane) {
  const [inner, outer] = [item.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    pane.scrollTop += inner.top - outer.top - outer.height / 4;
  }
}

// The item of a list that an arrow key, Home or End leads to, if the event is one of those.
export function itemForKey(items, event) {
  const at = items.indexOf(event.target);
  const places = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: items.length - 1 };
  return event.key in places ? (items[places[event.key]] ?? event.target) : null;
}

// Make one item the list's only stop for the Tab key.
export function keepTabStop(items, chosen) {
  for (const item of items) item.tabIndex = item === chosen ? 0 : -1;
}
