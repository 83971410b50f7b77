// The buttons that rename, move and mark, and the list of the changes made with them.

import { byId, element, fill } from "../dom.js";
import { capitalized, counted, shortened } from "../format.js";
import { forgetEntries } from "../search.js";
import { select, state } from "../state.js";
import { data, topicAt, topics } from "../topics.js";
import { askFor, dialogButton, openDialog } from "./dialogs.js";
import {
  editKey,
  editedValue,
  edits,
  followOtherTabs,
  markOf,
  moveOf,
  objectionToMove,
  objectionToName,
  recordEdit,
  renameOf,
  restoreEdits,
} from "./edits.js";
import { EDITS_FILE, commandsForEdits, downloadEdits } from "./saving.js";

const NOT_STORED = "This browser does not keep your changes. Save them before you close the page.";
const COMMANDS_NOTE =
  "FOLDER is the folder of this report, and INPUTS are the documents of its last fit or update. " +
  `Keep ${EDITS_FILE} outside FOLDER.`;
let areEditsStored = true;

const isRename = ({ change }) => change.startsWith("rename");
const quotedName = (name) => ["“", element("bdi", {}, name), "”"];

function editInWords(edit) {
  if (isRename(edit)) return ["renamed from ", quotedName(edit.from), " to ", quotedName(edit.to)];
  const verb = edit.change === "move subtopic" ? "moves to " : "belongs in ";
  return [verb, quotedName(topicAt("cluster", edit.to).name)];
}

function drawEditNote(note) {
  const edit = edits.get(note.dataset.edit);
  return fill(note, edit && editInWords(edit));
}

function drawEdits() {
  const warning = areEditsStored ? "" : ", lost on reload";
  byId("changes").textContent = `${counted(edits.size, "change")}${warning}`;
  byId("changes").hidden = edits.size === 0;
  document.querySelectorAll("[data-edit]").forEach(drawEditNote);
}

function redrawNames() {
  forgetEntries();
  select(state.topic, { opened: state.opened, scope: state.scope });
}

function makeEdit(edit) {
  areEditsStored = recordEdit(edit);
  if (isRename(edit)) redrawNames();
  drawEdits();
  byId("announcer").textContent = `${counted(edits.size, "change")} to save`;
}

function askForName(topic) {
  const subject = renameOf(topic);
  const nameIn = (typed) => typed.replace(/[\s\p{Cc}]+/gu, " ").trim() || subject.from;
  const field = element("input", { value: topic.name, dir: "auto", autocomplete: "off" });
  askFor(field, {
    title: `Rename ${topic.level} ${topic.id}`,
    label: "Name (blank takes your change back)",
    objection: (typed) =>
      nameIn(typed) === subject.from ? "" : objectionToName(topic, nameIn(typed)),
    accept: (typed) => makeEdit({ ...subject, to: nameIn(typed) }),
  });
  field.select();
}

function askForCluster(subject, title, objection = () => "") {
  const others = topics.filter(({ level, id }) => level === "cluster" && id !== subject.from);
  others.sort((a, b) => a.name.localeCompare(b.name));
  const field = element(
    "select",
    {},
    element("option", { value: subject.from }, "(Leave it where it is)"),
    others.map(({ id, name }) => element("option", { value: id }, name)),
  );
  field.value = editedValue(subject);
  askFor(field, {
    title,
    label: "Its right cluster",
    objection: (id) => objection(Number(id)),
    accept: (id) => makeEdit({ ...subject, to: Number(id) }),
  });
}

// A button, and after it what the reader has changed with it.
function editButton(label, subject, onclick) {
  const button = element("button", { class: "edit", "aria-haspopup": "dialog", onclick }, label);
  return [button, drawEditNote(element("span", { "data-edit": editKey(subject) }))];
}

export function topicEditButtons(topic) {
  if (!data.editing) return null;
  const move = () =>
    askForCluster(moveOf(topic), `Move subtopic ${topic.id}`, (to) => objectionToMove(topic, to));
  return element(
    "p",
    { class: "edit-buttons" },
    editButton("Rename", renameOf(topic), () => askForName(topic)),
    topic.level === "subtopic" && editButton("Move", moveOf(topic), move),
  );
}

export function markButton(sampled) {
  if (!data.editing?.can_mark || sampled.id === "") return null;
  const subject = markOf(sampled);
  const title = `Mark document ${shortened(sampled.id, 40)}`;
  return editButton("Mark cluster", subject, () => askForCluster(subject, title));
}

function changeList(takeBack) {
  const item = (edit) => {
    const noun = capitalized(edit.change.split(" ")[1]);
    const words = [noun, " ", element("bdi", {}, String(edit.id)), " ", editInWords(edit)];
    const button = dialogButton("Take back", () => takeBack(edit));
    return element("li", { class: "tools" }, element("span", {}, words), button);
  };
  return [
    element("ul", {}, [...edits.values()].map(item)),
    !areEditsStored && element("p", { class: "refusal" }, NOT_STORED),
    element("p", {}, "To make these changes in the result, save them and run:"),
    commandsForEdits().map((command) => element("code", {}, command)),
    element("p", { class: "note" }, COMMANDS_NOTE),
  ];
}

function openChanges() {
  const list = element("div");
  const close = dialogButton("Close", () => dialog.close());
  const save = dialogButton(`Save ${EDITS_FILE}`, downloadEdits);
  const takeBack = (edit) => {
    makeEdit({ ...edit, to: edit.from });
    fill(list, changeList(takeBack));
    if (edits.size > 0) return close.focus();
    dialog.close();
    byId("title").focus();
  };
  fill(list, changeList(takeBack));
  const dialog = openDialog("Your changes", element("div", { class: "tools" }, save, close), list);
}

// Call this before the views start, so that they draw the reader's names.
export function startEditing() {
  if (!data.editing) return;
  const attributes = { id: "changes", "aria-haspopup": "dialog", onclick: openChanges };
  byId("toolbar").after(element("button", attributes));
  restoreEdits();
  drawEdits();
  followOtherTabs(() => {
    redrawNames();
    drawEdits();
  });
}
