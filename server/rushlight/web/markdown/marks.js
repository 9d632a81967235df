// Marks an answer's sentences: a cited one gets a numbered button, and an unsupported one a warning.

import { el } from "../shared/dom.js";

/** `leaves` come from `renderMarkdown(text)`, and `open(citation)` shows a source. */
export function markSentences(text, leaves, { citations, unsupported }, open) {
  const offsets = [0]; // The server counts code points, and JavaScript counts UTF-16 units.
  for (const character of text) offsets.push(offsets.at(-1) + character.length);
  const doubted = unsupported.map(({ start_index: start, end_index: end, reason }) => {
    return { reason, start: offsets[start], marker: offsets[end], end: offsets[end] };
  });
  // The server puts this for a number that the model had no right to. The warning stands in for it.
  const withdrawn = [...(doubted.length ? text.matchAll(/ ?\[\?\]/g) : [])].map(({ 0: found, index }) => {
    return { start: index, marker: index, end: index + found.length };
  });
  const spans = [...locate(text, offsets, citations), ...doubted, ...withdrawn];
  const ends = new Map(); // by span: the last node that it covers
  for (const { node, start } of leaves) {
    const end = start + node.length;
    const near = spans.filter((span) => span.start < end && span.end > start);
    if (!near.length) continue;
    const inner = near
      .flatMap((span) => [span.start, span.marker, span.end])
      .filter((at) => at > start && at < end);
    const cuts = [...new Set([start, ...inner, end])].sort((a, b) => a - b);
    const pieces = cuts.slice(0, -1).map((from, index) => {
      const covering = near.filter((span) => span.start <= from && from < span.end);
      const piece = pieceOf(node.data.slice(from - start, cuts[index + 1] - start), from, covering, open);
      for (const span of covering) ends.set(span, piece);
      return piece;
    });
    node.replaceWith(...pieces);
  }
  // Backwards, so that buttons after the same piece end up in order.
  for (const span of spans.filter((each) => ends.has(each) && !withdrawn.includes(each)).reverse()) {
    const last = ends.get(span);
    (last.parentElement.closest("a, code") ?? last).after(
      span.citation ? button(span.citation, open) : warning(span),
    );
  }
}

function pieceOf(text, at, covering, open) {
  if (!covering.length) return new Text(text);
  if (covering.some((span) => at >= span.marker)) return new Text(""); // The button stands in for "[1]".
  const doubted = covering.find((span) => !span.citation);
  if (doubted) return el("span", { class: "unsupported", title: doubted.reason }, text);
  // A click that ends a selection is for copying, and one on a link is for the link.
  const click = (event) =>
    getSelection().isCollapsed && !event.target.closest("a") && open(covering[0].citation);
  return el("mark", { click }, text);
}

function button(citation, open) {
  const label = `Source ${citation.source}: ${citation.title}`;
  return el(
    "button",
    { class: "cite", title: label, "aria-label": label, click: () => open(citation) },
    `${citation.source}`,
  );
}

function warning({ reason }) {
  const label = `Not supported by your documents. ${reason}`;
  return el("span", { class: "cite doubt", role: "img", title: label, "aria-label": label }, "?");
}

/** Where each sentence starts, where its marker (if any) starts, and where both end. */
function locate(text, offsets, citations) {
  let previousEnd = 0;
  return citations.map((citation) => {
    const [start, end] = [offsets[citation.start_index], offsets[citation.end_index]];
    const from = Math.min(previousEnd, start);
    previousEnd = end;
    if (citation.method !== "marker") return { citation, start, marker: end, end };
    const before = text.slice(from, start).trimEnd();
    const onSameLine = !text.slice(from + before.length, start).includes("\n");
    return {
      citation,
      start: from + lastSentenceStart(before),
      marker: onSameLine ? from + before.length : start,
      end,
    };
  });
}

function lastSentenceStart(text) {
  const sentence = new Intl.Segmenter(undefined, { granularity: "sentence" })
    .segment(text)
    .containing(text.length - 1);
  // What is left of the sentence before, as the ". " after "[1]", is not part of this one.
  return sentence ? sentence.index + /^[\s.,;:]*/.exec(sentence.segment)[0].length : 0;
}
