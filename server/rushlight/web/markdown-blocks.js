// Markdown's blocks, from lines that know their place in the answer: `{ text, start }`. Pure.
// This is the part of Markdown that chat models write. Anything else, HTML included, stays text.

const FENCE = /^( *)(`{3,}(?=[^`]*$)|~{3,})/;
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

export function parseBlocks(lines, depth = 0) {
  const readers = [fence, heading, rule, table, ...(depth < DEEPEST ? [quote, list] : [])];
  const blocks = [];
  let paragraph = null;
  for (let at = 0; at < lines.length;) {
    let found = null;
    for (const read of readers) found ??= read(lines, at, depth);
    if (found) blocks.push(found.block);
    if (found || isBlank(lines[at])) paragraph = null;
    else if (paragraph) paragraph.lines.push(lines[at]);
    else blocks.push((paragraph = { type: "paragraph", lines: [lines[at]] }));
    at = found?.end ?? at + 1;
  }
  return blocks;
}

const isBlank = (line) => !line.text.trim();
const indentOf = (line) => line.text.length - line.text.trimStart().length;
const after = (line, count) => ({ text: line.text.slice(count), start: line.start + count });
const outdented = (line, most) => after(line, Math.min(indentOf(line), most));

function endOfRun(lines, at, continues) {
  while (at < lines.length && continues(lines[at])) at += 1;
  return at;
}

/** An open fence runs to the end, so that code looks like code while it is being written. */
function fence(lines, at) {
  const [, indent, marks] = FENCE.exec(lines[at].text) ?? [];
  if (!marks) return null;
  const closes = ({ text }) => text.trimStart().startsWith(marks) && !text.replaceAll(marks[0], "").trim();
  const last = endOfRun(lines, at + 1, (line) => !closes(line));
  const code = lines.slice(at + 1, last).map((line) => outdented(line, indent.length).text);
  return { block: { type: "code", text: code.join("\n") }, end: last + 1 };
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
    const rest = lines.slice(at + 1, end).map((line) => outdented(line, item[0].length));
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
