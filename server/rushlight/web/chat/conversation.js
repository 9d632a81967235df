// One conversation's turns, kept in step with the server's copy. It touches no node.
// The server's copy wins, since a deleted file's passages leave it. Only what it has not yet got is kept here.

import { path } from "../shared/api.js";
import { isBroken } from "./answer.js";

const KEPT = [
  "question",
  "about",
  "model",
  "state",
  "problem",
  "created",
  "answer",
  "reasoning",
  "citations",
  "unsupported",
  "sources",
  "report",
];

export const newId = () =>
  [...crypto.getRandomValues(new Uint8Array(12))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

export const newTurn = (question, settings, id = newId()) => ({
  id,
  question,
  ...settings,
  state: "asked",
  answer: "",
  reasoning: "",
  citations: [],
  unsupported: [],
  sources: [],
});

/** A small model would repeat the reply that nothing matched. */
export const isSeenByTheModel = (turn) => Boolean(turn.answer) && turn.report?.stop_reason !== "no_match";

export function createConversation(api, id, onChange) {
  const unsaved = new Map(); // by turn id: the route that saves it
  const discarded = new Set(); // A save that was on its way still answers with them.
  let saving = Promise.resolve();
  let retake = null; // A running turn that is shown in an earlier one's place, and takes it only once whole.
  const turnRoute = (turn) => path`chats/${id}/turns/${turn.id}`;

  function take(kept) {
    const own = new Map(conversation.turns.map((turn) => [turn.id, turn]));
    const isNewer = (turn, theirs) =>
      unsaved.has(turn.id) ||
      turn.phase ||
      (theirs.state !== "answered" && turn.state === theirs.state) ||
      (turn.answer === theirs.answer && turn.sources.length === theirs.sources.length);
    const turns = kept.turns
      .filter((theirs) => !discarded.has(theirs.id))
      .map((theirs) => (own.has(theirs.id) && isNewer(own.get(theirs.id), theirs) ? own.get(theirs.id) : theirs));
    const missing = conversation.turns.filter(
      (turn) => !turns.includes(turn) && (unsaved.has(turn.id) || turn.phase),
    );
    Object.assign(conversation, { title: kept.title, turns: [...turns, ...missing] });
  }

  /** In order, and no further than the first that fails. */
  async function saveAll(options) {
    try {
      for (const turn of conversation.turns) {
        const pending = unsaved.get(turn.id);
        if (!pending) continue;
        const body = Object.fromEntries(KEPT.map((name) => [name, pending.turn[name]]));
        const kept = await api.put(turnRoute(turn), { ...body, drops_later: pending.dropsLater }, options);
        if (unsaved.get(turn.id) === pending) unsaved.delete(turn.id);
        if (!unsaved.size) take(kept);
      }
      conversation.problem = null;
    } catch (error) {
      if (error.name !== "AbortError") conversation.problem = error;
    }
    onChange();
  }

  const inOrder = (work) => (saving = saving.then(work, work));

  /** Where the turn with its id stands, or else the end. */
  function placeOf(turn) {
    const at = conversation.turns.findIndex((each) => each.id === turn.id);
    return at < 0 ? conversation.turns.length : at;
  }

  const conversation = {
    id,
    title: "",
    turns: [],
    problem: null,

    load: () =>
      inOrder(async () => {
        const kept = await api.get(path`chats/${id}`, { prompt: true });
        if (!unsaved.size) take(kept);
      }),

    visibleTurns: () =>
      retake ? [...conversation.turns.slice(0, placeOf(retake)), retake] : conversation.turns,
    turnsAfter: (turn) => conversation.turns.slice(placeOf(turn) + 1),

    /** A turn with the id of an earlier one takes its place, and ends the conversation there. */
    put(turn, options = { prompt: true }) {
      retake = null;
      const dropped = conversation.turns.splice(placeOf(turn));
      for (const each of dropped) unsaved.delete(each.id);
      conversation.turns.push(turn);
      unsaved.set(turn.id, { turn, dropsLater: dropped.length > 0 });
      return inOrder(() => saveAll(options));
    },

    begin(turn, signal) {
      const [earlier, ...later] = conversation.turns.slice(placeOf(turn));
      if (!earlier?.answer && !later.length) return conversation.put(turn, { signal });
      retake = turn;
      return null;
    },

    /** If it was to replace a turn and did not get that far, gives that turn, with it as the `attempt`. */
    finish(turn) {
      if (turn === retake) {
        const earlier = conversation.turns[placeOf(turn)];
        retake = null;
        if (earlier && (turn.state === "stopped" || isBroken(turn)))
          return Object.assign(earlier, { attempt: turn });
        conversation.put(turn);
      } else if (conversation.turns.includes(turn)) {
        unsaved.set(turn.id, { turn, dropsLater: unsaved.get(turn.id)?.dropsLater ?? false });
        inOrder(() => saveAll({ prompt: true }));
      }
      return null;
    },

    discard(turn) {
      conversation.turns = conversation.turns.filter((each) => each !== turn);
      unsaved.delete(turn.id);
      discarded.add(turn.id);
      return inOrder(() => api.delete(turnRoute(turn)).catch(() => {})); // At worst it shows as not sent.
    },

    /** Nothing more is saved. Resolves once what was on its way has arrived. */
    abandon() {
      [conversation.turns, retake] = [[], null];
      unsaved.clear();
      return inOrder(() => {});
    },

    saveAgain: () => unsaved.size && inOrder(() => saveAll({ prompt: true })),
    unsavedQuestions: () =>
      [...unsaved.values()].filter(({ turn }) => !turn.answer).map(({ turn }) => turn.question),
    isSaved: () => !unsaved.size,
  };
  return conversation;
}
