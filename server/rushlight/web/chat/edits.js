// What has been typed into a message's editor and not yet sent, by turn id. It outlasts a reload.

import { remembered } from "../shared/remembered.js";

const edits = remembered("edits", []);

export const editOf = (turn) => new Map(edits.get()).get(turn.id);

export const dropEdit = (turn) => edits.set(edits.get().filter(([id]) => id !== turn.id));

export const keepEdit = (turn, text) => edits.set([...new Map(edits.get()).set(turn.id, text)]);
