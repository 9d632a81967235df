// A file's text around a quote: paragraphs, and tables under their headers.

import { el } from "../shared/dom.js";

export function renderBlocks(blocks) {
  return blocks.flatMap((block, at) => {
    const previous = blocks[at - 1];
    return [
      block.page &&
        block.page !== previous?.page &&
        el("p", { class: "page-break hint" }, `Page ${block.page}`),
      block.heading &&
        block.heading !== previous?.heading &&
        el("h3", { dir: "auto" }, block.heading.replaceAll(" > ", " › ")),
      block.header.length ? table(block) : el("p", { dir: "auto" }, block.runs.map(run)),
    ].filter(Boolean);
  });
}

const run = ({ text, marked }) => (marked ? el("mark", {}, text) : text);

function table({ header, rows }) {
  const cell = (text, marked) => el("td", { dir: "auto" }, run({ text, marked }));
  const row = ({ cells, marked }) =>
    el(
      "tr",
      { class: marked && "marked" },
      cells.map((text) => cell(text, marked)),
    );
  const head = el(
    "tr",
    {},
    header.map((name) => el("th", { scope: "col", dir: "auto" }, name)),
  );
  return el("table", {}, el("thead", {}, head), el("tbody", {}, rows.map(row)));
}

/** The passage as the model was given it, for when the file cannot be looked into. */
export function renderPassage(text, quote) {
  const at = quote ? text.indexOf(quote) : -1;
  const parts = at < 0 ? [text] : [text.slice(0, at), el("mark", {}, quote), text.slice(at + quote.length)];
  return [el("p", { dir: "auto" }, parts)];
}
