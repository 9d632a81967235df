// Markdown's blocks, from lines that know their place in the answer: `{ text, start }`. Pure.
// This is the part of Markdown that chat models write. Anything else, HTML included, stays text.

import { code, foldFences, indentOf, isBlank } from "./fences.js";

const INDENTED = /^(?: {4}|\t)\s*\S/;
const HEADING = /^ {0,3}(#{1,6}) +/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( *)(?:[-*+]|(\d{1,9})[.)]) +/;
const ALIGNMENT = /^:?-+:?$/;
const DEEPEST = 12;

export function splitLines(text) {
  let start = 0;
  return text.split("\n").map((each) => {
    const line = { text: each.replace(/\r$/, ""), start };
    start += each.length + 1;
    return line;
  });
}

export function parseBlocks(unfolded, depth = 0) {
  const lines = foldFences(unfolded);
  const readers = [fence, heading, rule, table, ...(depth < DEEPEST ? [quote, list] : [])];
  const blocks = [];
  let paragraph = null;
  for (let at = 0; at < lines.length;) {
    let found = paragraph ? null : indentedCode(lines, at);
    for (const read of readers) found ??= read(lines, at, depth);
    if (found) blocks.push(found.block);
    if (found || isBlank(lines[at])) paragraph = null;
    else if (paragraph) paragraph.lines.push(lines[at]);
    else blocks.push((paragraph = { type: "paragraph", lines: [lines[at]] }));
    at = found?.end ?? at + 1;
  }
  return renumbered(blocks);
}

const after = (line, count) => ({ ...line, text: line.text.slice(count), start: line.start + count });
const outdented = (line, most) => after(line, Math.min(indentOf(line), most));

function endOfRun(lines, at, continues) {
  while (at < lines.length && continues(lines[at])) at += 1;
  return at;
}

/** Steps that are all written "1." count on, also past the code or the bullets between them. */
function renumbered(blocks) {
  let [written, shown] = [null, null];
  for (const block of blocks) {
    if (!["list", "code"].includes(block.type)) written = null;
    for (const item of block.ordered ? block.items : []) {
      [written, shown] = [item.number, item.number === written ? shown + 1 : Number(item.number)];
      item.number = shown;
    }
  }
  return blocks;
}

const fence = (lines, at) => (lines[at].code ? { block: lines[at].code, end: at + 1 } : null);

function indentedCode(lines, at) {
  const isCode = (line) => !line.code && INDENTED.test(line.text);
  if (!isCode(lines[at]) || ITEM.test(lines[at].text)) return null;
  let end = endOfRun(lines, at, (line) => isBlank(line) || isCode(line));
  while (isBlank(lines[end - 1])) end -= 1;
  return { block: code(lines.slice(at, end), 4), end };
}

function heading(lines, at) {
  const match = HEADING.exec(lines[at].text);
  if (!match) return null;
  return {
    block: { type: "heading", level: match[1].length, line: after(lines[at], match[0].length) },
    end: at + 1,
  };
}

const rule = (lines, at) => (RULE.test(lines[at].text) ? { block: { type: "rule" }, end: at + 1 } : null);

function quote(lines, at, depth) {
  const end = endOfRun(lines, at, (line) => QUOTE.test(line.text));
  if (end === at) return null;
  const inner = lines.slice(at, end).map((line) => after(line, QUOTE.exec(line.text)[0].length));
  return { block: { type: "quote", blocks: parseBlocks(inner, depth + 1) }, end };
}

function list(lines, at, depth) {
  const first = ITEM.exec(lines[at].text);
  if (!first) return null;
  const items = [];
  for (
    let item = first;
    item && Boolean(item[2]) === Boolean(first[2]);
    item = ITEM.exec(lines[at]?.text ?? "")
  ) {
    // Models indent a nested list by two spaces even under "1. ", which is less than CommonMark asks.
    const end = endOfRun(lines, at + 1, (line) => isBlank(line) || indentOf(line) >= item[1].length + 2);
    const below = lines.slice(at + 1, end);
    // What is set in by four spaces under "- " is still the item's text, and not code.
    const margin = Math.max(
      item[0].length,
      Math.min(indentOf(below.find((line) => !isBlank(line)) ?? lines[at]), item[1].length + 4),
    );
    const rest = below.map((line) => outdented(line, margin));
    const blocks = parseBlocks([after(lines[at], item[0].length), ...rest], depth + 1);
    items.push({ number: item[2], blocks });
    at = end;
  }
  return { block: { type: "list", ordered: Boolean(first[2]), items }, end: at };
}

function table(lines, at) {
  const hasCells = (line) => line?.text.includes("|");
  if (!hasCells(lines[at]) || !hasCells(lines[at + 1])) return null;
  const [head, rules] = [cells(lines[at]), cells(lines[at + 1])];
  if (!head.length || head.length !== rules.length || !rules.every(({ text }) => ALIGNMENT.test(text)))
    return null;
  const end = endOfRun(lines, at + 2, hasCells);
  const alignments = rules.map(
    ({ text }) => text.endsWith(":") && (text.startsWith(":") ? "centre" : "right"),
  );
  return { block: { type: "table", head, alignments, rows: lines.slice(at + 2, end).map(cells) }, end };
}

function cells(line) {
  let start = line.start;
  const found = line.text.split(/(?<!\\)\|/).map((text) => {
    const cell = { text: text.trim(), start: start + indentOf({ text }) };
    start += text.length + 1;
    return cell;
  });
  return found.slice(found[0].text ? 0 : 1, found.at(-1).text ? undefined : -1);
}
