// Marks an answer's cited sentences, and puts a numbered button after each.

import { el } from "./dom.js";

/** `leaves` come from `renderMarkdown(text)`, and `open(citation)` shows a source. */
export function markCitations(text, leaves, citations, open) {
  const spans = locate(text, citations);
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
  for (const span of spans.filter((each) => ends.has(each)).reverse()) {
    const last = ends.get(span);
    (last.parentElement.closest("a, code") ?? last).after(button(span.citation, open));
  }
}

function pieceOf(text, at, covering, open) {
  if (!covering.length) return new Text(text);
  if (covering.some((span) => at >= span.marker)) return new Text(""); // The button stands in for "[1]".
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

/** Where each sentence starts, where its marker (if any) starts, and where both end. */
function locate(text, citations) {
  const offsets = [0]; // The server counts code points, and JavaScript counts UTF-16 units.
  for (const character of text) offsets.push(offsets.at(-1) + character.length);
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
