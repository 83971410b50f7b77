// The reader's edits, and keeping them in the browser's storage.

import { data, documents, pathTo, topics } from "../topics.js";

// An edit is a row of the saved file: { change, id, from, to, text }. `from` and `to` are names
// if `change` is such as "rename cluster", and clusters' ids in "move subtopic" and "mark document".
export const edits = new Map();
export const editKey = ({ change, id, text }) => JSON.stringify([change, id, text]);

const STORAGE_KEY = `dskclust-edits-${data.editing?.check}`;
// A long text has "…" in place of its middle.
const START_OF_TEXT = /^[^…]{0,200}/u;
const writtenNames = new Map(topics.map((topic) => [topic, topic.name]));

export const clusterAbove = (topic) => pathTo(topic).find(({ level }) => level === "cluster");

// These three give an edit that lacks only its `to`.
export const renameOf = (topic) => ({
  change: `rename ${topic.level}`,
  id: topic.id,
  from: writtenNames.get(topic),
  text: "",
});

export const moveOf = (subtopic) => ({
  change: "move subtopic",
  id: subtopic.id,
  from: clusterAbove(subtopic).id,
  text: "",
});

// The start of the text tells documents with one id apart, and shows up a wrong input.
export const markOf = (sampled) => ({
  change: "mark document",
  id: sampled.id,
  from: clusterAbove(sampled.topic)?.id ?? -1,
  text: START_OF_TEXT.exec(sampled.text)[0],
});

export const editedValue = (subject) => edits.get(editKey(subject))?.to ?? subject.from;

function applyNames() {
  for (const topic of topics) topic.name = editedValue(renameOf(topic));
}

// An edit that leads back to what the report was written with is taken back. Returns whether the
// browser stored the edits: it may refuse, as in a sandboxed frame or with a full disk.
export function recordEdit(edit) {
  if (edit.to === edit.from) edits.delete(editKey(edit));
  else edits.set(editKey(edit), edit);
  applyNames();
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify([...edits.values()]));
    return true;
  } catch {
    return false;
  }
}

function storedEdits() {
  try {
    return new Map(JSON.parse(localStorage.getItem(STORAGE_KEY)).map((e) => [editKey(e), e]));
  } catch {
    return new Map();
  }
}

// A later report of the same topics drops the edits that it has taken in, or has overtaken.
export function restoreEdits() {
  const stored = storedEdits();
  edits.clear();
  if (stored.size > 0) {
    const subtopics = topics.filter(({ level }) => level === "subtopic");
    for (const subject of [
      ...topics.map(renameOf),
      ...subtopics.map(moveOf),
      ...documents.map(markOf),
    ]) {
      const edit = stored.get(editKey(subject));
      if (edit?.from === subject.from) edits.set(editKey(edit), edit);
    }
  }
  applyNames();
}

// Without this, two tabs of one report would overwrite each other's edits.
export function followOtherTabs(redraw) {
  window.addEventListener("storage", ({ key }) => {
    if (key !== STORAGE_KEY) return;
    restoreEdits();
    redraw();
  });
}

// Why `dskclust edit` would refuse a name, or "". A replaced name stays taken, as it may come back.
export function objectionToName(topic, name) {
  const key = (text) => text.toUpperCase().toLowerCase();
  const { id: ids, name: names } = data.tables[topic.level];
  const given = [...edits.values()].filter(({ change }) => change === renameOf(topic).change);
  const owner = [...names.map((to, row) => ({ id: ids[row], to })), ...given].find(
    ({ id, to }) => id !== topic.id && key(to) === key(name),
  );
  return owner ? `That name belongs to ${topic.level} ${owner.id}. Choose another.` : "";
}

// A cluster that was left empty would be gone, and with it the names and marks that refer to it.
export function objectionToMove(subtopic, to) {
  const home = clusterAbove(subtopic);
  const stays = (other) => other !== subtopic && editedValue(moveOf(other)) === home.id;
  if (to === home.id || home.children.some(stays)) return "";
  return "This is the last subtopic of its cluster. To join clusters, use dskclust edit --merge.";
}
