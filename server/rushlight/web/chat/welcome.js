// The empty conversation: three steps, ticked off as they are done.

import { byId, say } from "../shared/dom.js";

export function showWelcome({ model, misfit, isDownloading, documents, hasText, upstream }) {
  const lead = upstream
    ? `Your questions, and the passages that match them, go to the model at ${upstream}.`
    : "A model on this server answers, and shows where in your files it looked.";
  say(byId("welcome-lead"), lead);
  const advice = isDownloading
    ? "A download is under way."
    : "See its size and licence before anything is downloaded.";
  const obstacle = model ? `${model} does not fit in memory. Choose a smaller one.` : advice;
  const isReady = Boolean(model && !misfit);
  step(
    "step-model",
    isReady,
    isReady ? `${model} will answer.` : upstream ? "The upstream server offers none." : obstacle,
  );
  step("step-documents", hasText, documents || "Drop files or a folder anywhere on this page.");
  byId("choose-model").hidden = Boolean(isReady || upstream);
}

function step(id, isDone, text) {
  byId(id).classList.toggle("done", isDone);
  say(byId(id).querySelector(".hint"), text);
}
