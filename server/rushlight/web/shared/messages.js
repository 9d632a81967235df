// A passing word at the foot of the page, and a question that must be answered first.

import { byId, el, say } from "./dom.js";
import { iconButton } from "./icons.js";

const TOAST_MILLISECONDS = 10_000;

/** `action` is a label and a function. The word stays while the pointer or the focus is on it. */
export function toast(text, [label, act] = []) {
  const click = () => {
    node.remove();
    act();
  };
  const node = el(
    "div",
    { class: "toast row" },
    el("span", {}, text),
    label && el("button", { click }, label),
    iconButton("close", "Dismiss", () => node.remove()),
  );
  const fade = () =>
    setTimeout(() => (node.matches(":hover, :focus-within") ? fade() : node.remove()), TOAST_MILLISECONDS);
  byId("toasts").replaceChildren(node);
  fade();
}

export const toastFailure = (error) => toast(error.message);

export const closing = (dialog) =>
  new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));

/** Resolves to false if it is declined. Otherwise to true, or with a `field` to what was typed there. */
export async function inquire({ heading, text, action, field, value = "" }) {
  const [dialog, input, yes] = [byId("inquiry"), byId("inquiry-input"), byId("inquiry-yes")];
  say(byId("inquiry-heading"), heading);
  say(byId("inquiry-text"), text);
  say(yes, action);
  yes.className = field ? "primary" : "danger";
  Object.assign(input, { hidden: !field, disabled: !field, value, ariaLabel: field ?? null });
  dialog.returnValue = "";
  byId("inquiry-no").onclick = () => dialog.close();
  dialog.showModal();
  if (field) input.select();
  await closing(dialog);
  return dialog.returnValue === "yes" && (field ? input.value.trim() : true);
}
