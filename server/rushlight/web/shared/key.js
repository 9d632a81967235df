// The API key: asked for when the server refuses a call, and kept as long as the tab.

import { byId, say } from "./dom.js";
import { remembered } from "./remembered.js";

export function createKey() {
  const [dialog, input] = [byId("key"), byId("key-input")];
  const key = remembered("key", "");
  let asking = null;

  async function ask(refused) {
    say(byId("key-problem"), refused ? "That is not this server's key." : "");
    input.value = "";
    dialog.showModal();
    await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
    key.set(input.value.trim());
    input.value = "";
    asking = null;
  }

  return {
    current: key.get,
    /** Calls that were refused together share one question. */
    async replace(refused) {
      if (refused === key.get()) await (asking ??= ask(refused));
    },
  };
}
