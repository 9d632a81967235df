// What has been typed into a message's editor and is not yet in the conversation, by turn id.
// It outlasts a reload.

import { remembered } from "../shared/remembered.js";

const edits = remembered("edits", []);

export const editOf = (turn) => new Map(edits.get()).get(turn.id);

export const dropEdit = (turn) => edits.set(edits.get().filter(([id]) => id !== turn.id));

export const dropSentEdit = (turn) => editOf(turn)?.trim() === turn.question && dropEdit(turn);

export const keepEdit = (turn, text) => edits.set([...new Map(edits.get()).set(turn.id, text)]);
