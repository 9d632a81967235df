// Runs one turn: fills it in as its chunks arrive, and finds out why when they do not.
// While it runs, its `phase` says what it is waiting for.

import { isSeenByTheModel } from "./conversation.js";

const WATCH_MILLISECONDS = 1000;
const MOST_MISSES = 2; // One may be a machine that is busy for a moment.
const QUIET_MILLISECONDS = 3000;

/** Resolves to the error that ended it, if one did. */
export async function runTurn(api, conversation, turn, controller, onChange) {
  const watch = { heardAt: null, silence: null };
  turn.phase = turn.about ? "Searching…" : "Sending…";
  const begun = conversation.begin(turn, controller.signal);
  onChange();
  keepWatch(api, turn, watch, controller, onChange);
  let failure = null;
  try {
    await Promise.race([
      begun,
      new Promise((resolve) => controller.signal.addEventListener("abort", resolve)),
    ]);
    for await (const chunk of api.stream(
      "chat/completions",
      requestBody(conversation, turn),
      controller.signal,
    )) {
      watch.heardAt = performance.now();
      take(turn, chunk);
      onChange();
    }
  } catch (error) {
    failure = watch.silence ?? (controller.signal.aborted ? null : error);
  }
  if (turn.state !== "answered")
    Object.assign(turn, { state: failure ? "failed" : "stopped", problem: failure?.message });
  delete turn.phase;
  return failure;
}

function requestBody(conversation, turn) {
  const { model, about, question } = turn;
  const earlier = conversation.visibleTurns().filter((each) => each !== turn && isSeenByTheModel(each));
  const messages = earlier.flatMap((each) => [
    { role: "user", content: each.question },
    { role: "assistant", content: each.answer },
  ]);
  const rag = about && {
    vector_store_ids: [about.store],
    paths: about.path ? [about.path] : [],
    // With no language model, the documents can still be quoted.
    mode: model ? "generative" : "extractive",
    append_sources: false,
    append_warning: false,
  };
  messages.push({ role: "user", content: question });
  return { model: model ?? "none", messages, truncation: "auto", rag };
}

function take(turn, chunk) {
  const { delta = {}, finish_reason: finish } = chunk.choices[0] ?? {};
  turn.created = chunk.created;
  turn.answer += delta.content ?? "";
  turn.reasoning += delta.reasoning_content ?? "";
  turn.phase = turn.reasoning ? "Thinking…" : "Reading…";
  if (delta.annotations) turn.citations = delta.annotations.map((annotation) => annotation.url_citation);
  if (!finish) return;
  const { sources = [], unsupported = [], ...report } = chunk.rushlight;
  const whole = { ...turn.report, ...report, cut_short: finish === "length" };
  Object.assign(turn, { state: "answered", sources, unsupported, report: whole });
}

/** A silent turn may be queued, or its model loading. Or the server is stuck, and then answers nothing. */
async function keepWatch(api, turn, watch, controller, onChange) {
  let misses = 0;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, WATCH_MILLISECONDS));
    const { heardAt } = watch;
    if (!turn.phase) return;
    if (heardAt && performance.now() - heardAt < QUIET_MILLISECONDS) continue;
    try {
      const { runtime, model } = await api.get("diagnostics", { prompt: true });
      misses = 0;
      if (watch.heardAt || !turn.phase) continue;
      if (runtime.queue_depth) turn.phase = "Waiting for another answer to finish…";
      else if (runtime.busy) turn.phase = model.loaded ? "Reading…" : "Loading the model…";
      onChange();
    } catch (error) {
      misses = error.code === "silent" && watch.heardAt === heardAt ? misses + 1 : 0;
      if (misses < MOST_MISSES || !turn.phase) continue;
      watch.silence = error;
      controller.abort();
    }
  }
}
