// What stands under a finished answer: its doubts, sources, caveats and figures.

import { el } from "../shared/dom.js";
import { counted, dotted, duration, speed } from "../shared/format.js";
import { sourceNames } from "../source/names.js";

const OWN_LIMITS = {
  max_tokens: "The answer reached its greatest length, and stops there.",
  repetition: "The model began to repeat itself, and was stopped.",
};
const INTERRUPTIONS = {
  shutdown: "The server was stopped during this answer.",
  thermal: "The machine grew too hot to finish this answer.",
  memory_pressure: "The machine ran short of memory during this answer.",
  sleeping: "The server went to sleep during this answer.",
};
const WITHOUT_A_MODEL = {
  extractive: "Quoted from your documents, with no model",
  computed: "Worked out from your documents, with no model",
  no_match: "No passage matched",
};

const wasInterrupted = ({ report }) => Boolean(report?.cut_short) && !OWN_LIMITS[report.stop_reason];

export const isBroken = (turn) => turn.state === "failed" || !turn.answer || wasInterrupted(turn);

export const doubtedText = ({ answer }, span) =>
  [...answer]
    .slice(span.start_index, span.end_index)
    .join("")
    .replace(/ ?\[\?\]/g, "");

export function doubts(turn) {
  const item = (span) => el("li", {}, el("q", { dir: "auto" }, doubtedText(turn, span)), " ", span.reason);
  return (
    turn.unsupported.length > 0 &&
    el(
      "div",
      { class: "doubts" },
      el("strong", {}, "Not supported by your documents"),
      el("ul", {}, turn.unsupported.map(item)),
    )
  );
}

/** `open(source, citations)` shows one. */
export function sourceList({ sources, citations }, open) {
  const names = sourceNames(sources);
  const item = (source, index) => {
    const own = citations.filter((each) => each.source === source.number);
    const number = el("span", { class: own.length ? "cite" : "cite unused" }, `${source.number}`);
    return el(
      "li",
      {},
      el("button", { click: () => open(source, own) }, number, el("bdi", {}, names[index])),
    );
  };
  return sources.length > 0 && el("ul", { class: "sources", "aria-label": "Sources" }, sources.map(item));
}

export function caveats({ report }) {
  const {
    stop_reason: reason,
    messages_dropped: dropped,
    files_pending: pending,
    sources_erased: erased,
  } = report ?? {};
  const texts = [
    report?.no_documents && "There are no documents to search, so this is from the model alone.",
    report?.cut_short &&
      (OWN_LIMITS[reason] ??
        INTERRUPTIONS[reason] ??
        `The answer was cut short (${reason.replaceAll("_", " ")}).`),
    dropped &&
      `The conversation is longer than the model can read, so it did not see the first ${counted(dropped, "message")}.`,
    report?.characters_cut &&
      `To make room, ${counted(report.characters_cut, "character")} were cut from a long message.`,
    pending &&
      reason !== "no_match" &&
      `The search left out ${counted(pending, "file")} still being indexed.`,
    report?.retrieval_error &&
      `The search failed, so this is not from your documents. ${report.retrieval_error}`,
    erased && `${counted(erased, "source")} of this answer went when the file was removed or changed.`,
  ];
  return texts.filter(Boolean).map((text) => el("p", { class: "caveat" }, text));
}

/** What became of an answer that was to replace this one. `keep()` lets it. */
export function setback({ state, problem, report, answer, about }, keep) {
  const fate = state === "stopped" ? "was stopped" : "did not finish";
  const why = problem ?? INTERRUPTIONS[report?.stop_reason] ?? "";
  const written = el(
    "details",
    {},
    el("summary", { class: "hint" }, "What it had written"),
    el("p", { dir: "auto" }, answer),
    // The server keeps no part of an answer from documents that came without its sources.
    (!about || state === "answered") && el("button", { class: "link", click: keep }, "Keep this instead"),
  );
  const notice = `The new answer ${fate}, so nothing was replaced. ${why}`;
  return [el("p", { class: "caveat", role: "alert" }, notice), answer && written];
}

export function figures({ model, report, state }) {
  if (state !== "answered") return state === "stopped" ? "Stopped" : "";
  const { stop_reason: reason, tokens_per_second: rate, ttft_ms: wait } = report;
  return (
    WITHOUT_A_MODEL[reason] ?? dotted(model, speed(rate), wait != null && `first token in ${duration(wait)}`)
  );
}
