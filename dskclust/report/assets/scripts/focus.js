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

// Where the reader was in the details before opening a document.
let readingPlace = null;

export function keepPlace() {
  const focused = document.activeElement;
  readingPlace = { focused, inPane: byId("details").scrollTop, inPage: window.scrollY };
}

export function forgetPlace() {
  readingPlace = null;
}

// Whether there was a place to return to.
export function returnToPlace() {
  if (!readingPlace) return false;
  readingPlace.focused.focus({ preventScroll: true });
  byId("details").scrollTop = readingPlace.inPane;
  window.scrollTo({ top: readingPlace.inPage });
  forgetPlace();
  return true;
}
