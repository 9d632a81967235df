// The conversation: its history, the composer, and one turn at a time.

import { createAnswer } from "./answer.js";
import { byId, el } from "./dom.js";
import { showSource } from "./source.js";

const NEAR_END_PIXELS = 60;

/** `setup` gives the `model()` and `store()` to use, and is told of `needsModel()` and `changed()`. */
export function createChat(api, setup) {
  const [turns, input, scroller] = [byId("turns"), byId("message"), byId("scroller")];
  let history = [];
  let running = null;

  /** Follows the answer down, unless the reader has scrolled away. */
  function redraw(change) {
    const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PIXELS;
    change();
    if (atEnd) scroller.scrollTop = scroller.scrollHeight;
  }

  function setRunning(controller) {
    const onButton = byId("composer").contains(document.activeElement);
    running = controller;
    byId("stop").hidden = !controller;
    byId("send").hidden = Boolean(controller);
    if (onButton) input.focus();
    setup.changed({ ended: !controller });
  }

  async function ask(question, grounded) {
    const [model, store] = [setup.model(), grounded && setup.store()];
    const answer = createAnswer(model, (...source) => showSource(api, ...source), redraw);
    const turn = el(
      "div",
      { class: "turn" },
      el("p", { class: "question", dir: "auto" }, question),
      answer.node,
    );
    for (const stale of turns.querySelectorAll(".again")) stale.remove();
    turns.append(turn);
    const [earlier, controller] = [history, new AbortController()];
    setRunning(controller);
    scroller.scrollTop = scroller.scrollHeight;

    function again(label, stillGrounded) {
      const click = () => {
        turn.remove();
        history = earlier;
        input.focus();
        ask(question, stillGrounded);
      };
      return el("button", { class: "again", click }, label);
    }

    const messages = [...earlier, { role: "user", content: question }];
    let failure = null;
    try {
      const chunks = api.stream("chat/completions", requestBody(model, store, messages), controller.signal);
      for await (const chunk of chunks) answer.take(chunk);
    } catch (error) {
      failure = error;
    }
    if (controller.signal.aborted) answer.end(el("p", { class: "hint figures" }, "Stopped"));
    else if (failure)
      answer.end(el("p", { class: "problem", role: "alert" }, failure.message), again("Try again", grounded));
    else if (answer.foundNothing() && model) answer.end(again("Ask without my documents", false));
    else answer.end();
    // "New chat" may have cleared this turn away. And a small model would repeat the no-match answer.
    const worthKeeping = turn.isConnected && answer.text() && !answer.foundNothing();
    if (worthKeeping) history = [...messages, { role: "assistant", content: answer.text() }];
    setRunning(null);
  }

  function submit(event) {
    event.preventDefault();
    const [question, grounded] = [input.value.trim(), byId("grounded").checked];
    if (running || !question || byId("send").disabled) return;
    if (!setup.model() && !(grounded && setup.store())) return setup.needsModel();
    input.value = "";
    ask(question, grounded);
  }

  byId("composer").addEventListener("submit", submit);
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) submit(event);
    if (event.key === "Escape" && !event.isComposing) running?.abort();
  });
  byId("stop").addEventListener("click", () => running?.abort());
  return {
    isEmpty: () => !turns.hasChildNodes(),
    clear() {
      running?.abort();
      history = [];
      turns.replaceChildren();
      setup.changed({ ended: false });
      input.focus();
    },
  };
}

function requestBody(model, store, messages) {
  // With no language model, the documents can still be quoted.
  const rag = store && { vector_store_ids: [store.id], ...(!model && { mode: "extractive" }) };
  return { model: model ?? "none", messages, truncation: "auto", ...(rag && { rag }) };
}
