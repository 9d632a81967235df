// One answer on the page, from its first chunk to its sources and figures.

import { markCitations } from "./citations.js";
import { el, setChildren } from "./dom.js";
import { counted, dotted, duration, speed } from "./format.js";
import { renderMarkdown } from "./markdown.js";
import { sourceName } from "./source.js";

/** `showSource(source, citation)` opens one. `redraw(change)` runs a change to the answer's height. */
export function createAnswer(model, showSource, redraw) {
  const thoughts = el("p", { class: "hint" });
  const reasoning = el("details", { hidden: true }, el("summary", { class: "hint" }, "Reasoning"), thoughts);
  const prose = el("div", { class: "prose" });
  const node = el(
    "article",
    { class: "answer", "aria-label": "Answer", "aria-busy": "true" },
    reasoning,
    prose,
  );
  let [text, citations, report, cutShort, frame] = ["", [], null, false, null];

  function draw() {
    frame = null;
    setChildren(prose, renderMarkdown(text).nodes);
  }

  function take(chunk) {
    const { delta = {}, finish_reason: finish } = chunk.choices[0] ?? {};
    text += delta.content ?? "";
    if (delta.reasoning_content) {
      reasoning.hidden = false;
      thoughts.append(delta.reasoning_content);
    }
    if (delta.annotations) citations = delta.annotations.map((annotation) => annotation.url_citation);
    if (finish) [report, cutShort] = [chunk.rushlight, finish === "length"];
    frame ??= requestAnimationFrame(() => redraw(draw));
  }

  /** `extras` go below the text: what went wrong, and what can be done next. */
  function end(...extras) {
    cancelAnimationFrame(frame);
    const sources = report?.sources ?? [];
    const open = (citation) =>
      showSource(
        sources.find(({ number }) => number === citation.source),
        citation,
      );
    const { nodes, leaves } = renderMarkdown(text);
    markCitations(text, leaves, citations, open);
    redraw(() => {
      prose.replaceChildren(...nodes);
      if (sources.length) node.append(sourceList(sources, citations, showSource));
      if (report) node.append(...caveats(report, cutShort), figures(model, report));
      node.append(...extras);
      node.removeAttribute("aria-busy");
    });
  }

  return { node, take, end, text: () => text, foundNothing: () => report?.stop_reason === "no_match" };
}

function sourceList(sources, citations, showSource) {
  const item = (source) => {
    const citation = citations.find((each) => each.source === source.number);
    const label = [
      el("span", { class: citation ? "cite" : "cite unused" }, `${source.number}`),
      el("bdi", {}, sourceName(source)),
    ];
    return el("li", {}, el("button", { click: () => showSource(source, citation) }, label));
  };
  return el("ul", { class: "sources", "aria-label": "Sources" }, sources.map(item));
}

function caveats(report, cutShort) {
  const { stop_reason: reason, messages_dropped: dropped, files_pending: pending } = report;
  const texts = [
    cutShort && `The answer was cut short (${reason.replaceAll("_", " ")}).`,
    dropped && `${counted(dropped, "earlier message")} no longer fit, so the model did not see them.`,
    pending &&
      reason !== "no_match" &&
      `The search left out ${counted(pending, "file")} still being indexed.`,
    report.retrieval_error &&
      `The search failed, so this is not from your documents. ${report.retrieval_error}`,
  ];
  return texts.filter(Boolean).map((text) => el("p", { class: "caveat" }, text));
}

function figures(model, { stop_reason: reason, tokens_per_second: rate, ttft_ms: wait }) {
  const withoutModel = {
    extractive: "Quoted from your documents, with no model",
    no_match: "No passage matched",
  };
  const text =
    withoutModel[reason] ?? dotted(model, speed(rate), wait != null && `first token in ${duration(wait)}`);
  return el("p", { class: "hint figures" }, text);
}
