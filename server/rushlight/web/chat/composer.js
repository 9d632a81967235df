// The message box: its draft, which outlasts a reload, and which documents a question is put to.

import { byId, onClick, say } from "../shared/dom.js";
import { remembered } from "../shared/remembered.js";
import { isSendKey } from "./turn.js";

/** `onSend(text)` gives whether it took the message. */
export function createComposer(stores, { onSend, onStop }) {
  const [input, grounded] = [byId("message"), byId("grounded")];
  const draft = remembered("draft", "");
  const wantsDocuments = remembered("grounded", true);
  const scope = remembered("scope", null); // a store, and a path in it

  const write = (text) => draft.set((input.value = text));
  const place = () => (scope.get()?.store === stores.current()?.id ? scope.get() : null);

  function submit(event) {
    event.preventDefault();
    if (input.value.trim() && !byId("send").disabled && onSend(input.value.trim())) write("");
  }

  function render() {
    const hasText = stores.hasText();
    byId("grounding").hidden = !hasText;
    byId("no-documents").hidden = hasText;
    byId("scope").hidden = !(hasText && grounded.checked && place()?.path);
    say(byId("scope-path"), place()?.path);
  }

  function keepTo(about) {
    scope.set(about);
    if (about) wantsDocuments.set((grounded.checked = true));
    render();
  }

  input.value ||= draft.get();
  grounded.checked = wantsDocuments.get();
  byId("composer").addEventListener("submit", submit);
  input.addEventListener("input", () => {
    draft.set(input.value);
    say(byId("composer-problem"));
  });
  input.addEventListener("keydown", (event) => {
    if (isSendKey(event)) submit(event);
    if (event.key === "Escape" && !event.isComposing) onStop();
  });
  grounded.addEventListener("change", () => {
    wantsDocuments.set(grounded.checked);
    render();
  });
  onClick("stop", onStop);
  onClick("clear-scope", () => {
    keepTo(null);
    input.focus();
  });
  return {
    render,
    keepTo,
    focus: () => input.focus(),
    wantsDocuments: () => grounded.checked,
    about: () => (stores.hasText() ? (place() ?? { store: stores.current().id }) : null),
    /** Puts text back before whatever has been typed since. */
    giveBack(text, problem) {
      write([text, input.value].filter(Boolean).join("\n\n"));
      say(byId("composer-problem"), problem);
    },
    showRunning(isRunning) {
      const hadFocus = [byId("send"), byId("stop")].includes(document.activeElement);
      if (byId("send").hidden === isRunning) return;
      byId("stop").hidden = !isRunning;
      byId("send").hidden = isRunning;
      if (hadFocus) input.focus();
    },
  };
}
