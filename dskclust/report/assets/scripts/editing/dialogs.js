// Modal dialogs. The browser keeps the focus inside one, and gives it back when that closes.

import { element } from "../dom.js";

export function openDialog(title, ...content) {
  const attributes = {
    class: "editing",
    "aria-label": title,
    onclose: () => dialog.remove(),
    // Escape closes the dialog, and must not also change the selection behind it.
    onkeydown: (event) => event.stopPropagation(),
  };
  const dialog = element("dialog", attributes, element("h2", {}, title), content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export const dialogButton = (label, onclick) =>
  element("button", { type: "button", onclick }, label);

// Ask for the value of an input or a select. `objection` gives the reason to refuse one, or "".
export function askFor(field, { title, label, objection = () => "", accept }) {
  const refusal = element("p", { class: "refusal", role: "alert" });
  const submit = () => {
    refusal.textContent = objection(field.value);
    if (refusal.textContent) return;
    dialog.close();
    accept(field.value);
  };
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    submit();
  });
  const buttons = [dialogButton("OK", submit), dialogButton("Cancel", () => dialog.close())];
  const dialog = openDialog(
    title,
    element("label", {}, label, field),
    refusal,
    element("div", { class: "tools" }, buttons),
  );
}
