// Folds each fenced block into one line that carries its `code`, before any other block is looked for. Pure.
// Small models open a fence under a list item and write the code at column 0, which would end the list.

const OPENING = /^((?: *(?:[-*+]|\d{1,9}[.)]) +)?)( *)(`{3,}(?=[^`]*$)|~{3,})(.*)/;

export const isBlank = (line) => !line.text.trim();
export const indentOf = (line) => line.text.length - line.text.trimStart().length;

/** An open fence runs to the end, so that code looks like code while it is being written. */
export function foldFences(lines) {
  const folded = [];
  for (let at = 0; at < lines.length; at += 1) {
    const line = lines[at];
    const [, marker, indent, marks, language] = (!line.code && OPENING.exec(line.text)) || [];
    if (!marks) {
      folded.push(line);
      continue;
    }
    const closes = ({ text }) => text.trimStart().startsWith(marks) && !text.replaceAll(marks[0], "").trim();
    const body = [];
    for (at += 1; at < lines.length && !closes(lines[at]); at += 1) body.push(lines[at]);
    const column = marker.length + indent.length;
    if (marker) folded.push({ text: marker, start: line.start });
    folded.push({
      text: `${" ".repeat(column)}${marks}`,
      start: line.start,
      code: code(body, column, language),
    });
  }
  return folded;
}

/** Takes off only the margin that every line has, so that none loses its indentation. */
export function code(lines, most, language = "") {
  const margin = lines.reduce(
    (least, line) => (isBlank(line) ? least : Math.min(least, indentOf(line))),
    most,
  );
  const text = lines.map((line) => line.text.slice(margin)).join("\n");
  return { type: "code", text, language: language.trim() };
}
