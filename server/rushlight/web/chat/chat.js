// The open conversation, and the one turn that may be running, in it or in another.

import { byId, say, setChildren } from "../shared/dom.js";
import { counted } from "../shared/format.js";
import { inquire, toastFailure } from "../shared/messages.js";
import { remembered } from "../shared/remembered.js";
import { runTurn } from "./asking.js";
import { createComposer } from "./composer.js";
import { createConversation, newId, newTurn } from "./conversation.js";
import { dropEdit, dropSentEdit } from "./edits.js";
import { createTurnView } from "./turn.js";

const NEAR_END_PIXELS = 60;
const TOO_LONG = ["context_length_exceeded", "request_too_large"];
const SHORTEN =
  "This message is too long for the model, and was not sent. Shorten it, or add the text as a document.";

/** `page` gives the `model()`, and has `needsModel`, `showSource`, `started(id)`, `saved` and `ended`. */
export function createChat(api, stores, page) {
  const scroller = byId("scroller");
  const composer = createComposer(stores, { onSend: send, onStop: () => running?.controller.abort() });
  const views = new WeakMap();
  const unfinished = new Map(); // by id: those that are running or unsaved, wherever the user has gone
  const lastOpened = remembered("chat", null); // so that a reload keeps the store and scope chosen since
  let [shown, running, frame] = [create(newId()), null, null];

  function create(id) {
    return createConversation(api, id, () => {
      render();
      page.saved();
    });
  }

  function viewOf(turn) {
    const actions = {
      askAgain: (question, options) => askAgain(turn, question, options),
      discard: () => discard(shown, turn),
      keepAttempt: () => keepAttempt(turn),
      showSource: (source, citations) => page.showSource(turn.about?.store, source, citations),
    };
    if (!views.has(turn)) views.set(turn, createTurnView(turn, actions));
    views.get(turn).draw();
    return views.get(turn).node;
  }

  /** Follows the answer down, unless the reader has scrolled away. */
  function render({ toEnd = false } = {}) {
    cancelAnimationFrame(frame);
    frame = null;
    const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PIXELS;
    const nodes = shown.visibleTurns().map(viewOf);
    for (const node of [...byId("turns").children]) if (!nodes.includes(node)) node.remove();
    setChildren(byId("turns"), nodes);
    byId("welcome").hidden = nodes.length > 0;
    const isWorthSaying = shown.problem && !["unreachable", "silent"].includes(shown.problem.code);
    say(
      byId("not-kept"),
      isWorthSaying ? `This conversation is not being kept. ${shown.problem.message}` : "",
    );
    composer.showRunning(running?.conversation === shown);
    if (nodes.length && (atEnd || toEnd)) scroller.scrollTop = scroller.scrollHeight;
  }

  const renderSoon = () => (frame ??= requestAnimationFrame(() => render()));

  /** How a question would be put now, or null if nothing could answer it. */
  function settings(grounded = composer.wantsDocuments()) {
    const [model, about] = [page.model() ?? null, grounded ? composer.about() : null];
    const hadDocuments = stores.current() || shown.turns.some((turn) => turn.about);
    const report = { no_documents: Boolean(grounded && !about && hadDocuments) };
    if (about && stores.awaitedEmbedder()) stores.provideEmbedder();
    else if (model || about) return { model, about, report };
    else page.needsModel();
    return null;
  }

  function send(question) {
    const chosen = running?.conversation !== shown && settings();
    if (chosen) run(newTurn(question, chosen), { isNew: true });
    return Boolean(chosen);
  }

  function mayReplace(turn, heading, action) {
    const later = shown.turnsAfter(turn).length;
    const text = `The conversation goes on from here, and loses the ${counted(later, "question")} after it.`;
    return !later || inquire({ heading, text, action });
  }

  async function askAgain(turn, question, { grounded } = {}) {
    const chosen = (await mayReplace(turn, "Ask this again?", "Ask again")) && settings(grounded);
    if (!chosen) return;
    composer.focus();
    run(newTurn(question, chosen, turn.id), { isNew: false });
  }

  async function keepAttempt({ attempt }) {
    if (!(await mayReplace(attempt, "Keep the new answer?", "Keep it"))) return;
    if (running?.conversation === shown) running.controller.abort();
    shown.put(attempt);
    unfinished.set(shown.id, shown);
    dropSentEdit(attempt);
    render({ toEnd: true });
    composer.focus();
  }

  async function run(turn, { isNew }) {
    const [conversation, controller] = [shown, new AbortController()];
    running?.controller.abort(); // The model answers one at a time.
    running = { conversation, controller };
    unfinished.set(conversation.id, conversation);
    const outcome = runTurn(api, conversation, turn, controller, renderSoon);
    page.started(conversation.id);
    render({ toEnd: true });
    const failure = await outcome;
    if (running?.controller === controller) running = null;
    if (isNew && !turn.answer && TOO_LONG.includes(failure?.code)) {
      composer.giveBack(turn.question, SHORTEN);
      discard(conversation, turn);
    } else finish(conversation, turn);
    page.ended();
  }

  function finish(conversation, turn) {
    const unreplaced = conversation.finish(turn);
    if (unreplaced) views.delete(unreplaced);
    else if (conversation.turns.includes(turn)) dropSentEdit(turn);
    render();
    views.get(unreplaced)?.node.scrollIntoView({ block: "end" });
  }

  function discard(conversation, turn) {
    dropEdit(turn);
    conversation.discard(turn).then(page.saved);
    render();
    composer.focus();
  }

  /** With no id, a new one. Resolves to false if there is no such conversation. */
  async function open(id) {
    const isOther = id !== shown.id;
    if (isOther) shown = unfinished.get(id) ?? create(id ?? newId());
    const opened = shown;
    const load = id ? opened.load() : Promise.resolve();
    const failure = await load.then(
      () => null,
      (error) => error,
    );
    if (shown !== opened) return true;
    if (failure?.code === "not_found" && opened.isSaved()) return false;
    if (failure && !opened.turns.length) toastFailure(failure);
    if (isOther && id && id !== lastOpened.get()) {
      const about = opened.turns.at(-1)?.about ?? null;
      if (about) stores.choose(about.store);
      composer.keepTo(about?.path ? about : null);
    }
    lastOpened.set(opened.id);
    render({ toEnd: isOther });
    return true;
  }

  window.addEventListener("pagehide", () => {
    for (const each of unfinished.values()) composer.giveBack(each.unsavedQuestions().join("\n\n"));
  });
  return {
    open,
    composer,
    shown: () => shown,
    runningIn: () => running?.conversation.id,
    saveAgain() {
      for (const [id, conversation] of unfinished)
        if (running?.conversation !== conversation && !conversation.saveAgain()) unfinished.delete(id);
    },
    /** Before one is deleted, or a late save would bring it back. */
    async abandon(id) {
      if (running?.conversation.id === id) running.controller.abort();
      await unfinished.get(id)?.abandon();
      unfinished.delete(id);
    },
  };
}
