// The empty conversation: three steps, ticked off as they are done.

import { byId, say } from "./dom.js";

export function showWelcome({ shown, model, documents, upstream }) {
  byId("welcome").hidden = !shown;
  const lead = upstream
    ? `Your questions, and the passages that match them, go to the model at ${upstream}.`
    : "A model on this server answers, and shows where in your files it looked.";
  say(byId("welcome-lead"), lead);
  const noModel = upstream
    ? "The upstream server offers none."
    : "See its size and licence before anything is downloaded.";
  step("step-model", model && `${model} will answer.`, noModel);
  step("step-documents", documents, "Drop them anywhere on this page.");
  byId("step-model").querySelector("button").hidden = Boolean(model || upstream);
}

function step(id, outcome, advice) {
  byId(id).classList.toggle("done", Boolean(outcome));
  say(byId(id).querySelector(".hint"), outcome || advice);
}
