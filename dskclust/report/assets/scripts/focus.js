// Taking the reader to the details of what was chosen, and back again.

import { byId } from "./dom.js";

let origin = null;

// On a narrow screen the details are in the page's flow, not in a pane beside it.
export const areInFlow = () => getComputedStyle(byId("details")).position !== "sticky";

// `from` is the section in which the choice was made.
export function showDetails(from, byKeyboard) {
  if (from !== byId("details")) origin = from;
  if (byKeyboard || areInFlow()) byId("details").querySelector("h2").focus({ preventScroll: true });
  if (areInFlow()) byId("details").scrollIntoView();
}

export function enterSection(section) {
  (
    section.querySelector('h2[tabindex], [tabindex="0"]') ?? section.querySelector("a, input")
  )?.focus();
}

// Whether there was a section to go back to.
export function leaveDetails() {
  if (!origin || !byId("details").contains(document.activeElement)) return false;
  enterSection(origin);
  origin = null;
  return true;
}
