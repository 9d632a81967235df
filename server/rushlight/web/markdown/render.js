// Turns an answer's Markdown into nodes.

import { el, link } from "../shared/dom.js";
import { copyButton } from "../shared/taking.js";
import { parseBlocks, splitLines } from "./blocks.js";
import { parseInline } from "./inline.js";

/** `leaves` are the text nodes in order, each with its `start` in `text`, so that citations can find them. */
export function renderMarkdown(text) {
  const leaves = [];
  const inline = (line) => parseInline(line).map(span);

  function span(parsed) {
    if (parsed.type === "text") {
      leaves.push({ node: new Text(parsed.text), start: parsed.start });
      return leaves.at(-1).node;
    }
    const children = parsed.spans.map(span);
    if (parsed.type === "link") return link(parsed.address, children);
    return parsed.type === "both" ? el("strong", {}, el("em", {}, children)) : el(parsed.type, {}, children);
  }

  function table({ head, rows, alignments }) {
    const row = (tag, cells) =>
      el(
        "tr",
        {},
        cells.map((cell, column) => el(tag, { class: alignments[column] }, inline(cell))),
      );
    const parts = [
      el("thead", {}, row("th", head)),
      el(
        "tbody",
        {},
        rows.map((cells) => row("td", cells)),
      ),
    ];
    return el("div", { class: "scrolls", tabindex: 0 }, el("table", {}, parts));
  }

  const item = ({ number, blocks }) => el("li", { value: number }, blocks.map(block));
  const renderers = {
    paragraph: ({ lines }) =>
      el(
        "p",
        { dir: "auto" },
        lines.flatMap((line, n) => [n && el("br"), ...inline(line)]),
      ),
    // The page's own headings take the first two levels.
    heading: ({ level, line }) => el(`h${Math.min(level + 2, 6)}`, { dir: "auto" }, inline(line)),
    code: (code) =>
      el(
        "div",
        { class: "listing" },
        el("div", { class: "row hint" }, el("span", {}, code.language), copyButton("Copy code", code.text)),
        el("pre", { class: "scrolls", tabindex: 0 }, el("code", {}, code.text)),
      ),
    quote: ({ blocks }) => el("blockquote", {}, blocks.map(block)),
    list: ({ ordered, items }) => el(ordered ? "ol" : "ul", {}, items.map(item)),
    rule: () => el("hr"),
    table,
  };
  const block = (parsed) => renderers[parsed.type](parsed);

  return { nodes: parseBlocks(splitLines(text)).map(block), leaves };
}
