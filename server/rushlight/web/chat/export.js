// A kept conversation as a Markdown file, with its citations. Pure.

import { sourceNames } from "../source/names.js";
import { doubtedText } from "./answer.js";

export function asMarkdown({ title, turns }) {
  const parts = turns.flatMap((turn) => [
    "## You",
    turn.question,
    ...(turn.answer
      ? [`## ${turn.model ?? "Rushlight"}`, withNumbers(turn), ...notes(turn)]
      : ["(Not answered.)"]),
  ]);
  return `${[`# ${title}`, ...parts].join("\n\n")}\n`;
}

/** A sentence that the model did not number itself gets its source's number here. */
function withNumbers({ answer, citations }) {
  const characters = [...answer];
  for (const { method, end_index: end, source } of citations)
    if (method !== "marker" && end > 0) characters[end - 1] += ` [${source}]`;
  return characters.join("");
}

function notes(turn) {
  const names = sourceNames(turn.sources);
  const sources = turn.sources.flatMap(({ number }, index) => {
    const quotes = new Set(turn.citations.filter((each) => each.source === number).map((each) => each.quote));
    return [`- [${number}] ${names[index]}`, ...[...quotes].map((quote) => quote.replace(/^/gm, "  > "))];
  });
  const doubts = turn.unsupported.map((span) => `- "${doubtedText(turn, span)}" ${span.reason}`);
  return [
    ...(sources.length ? ["Sources:", sources.join("\n")] : []),
    ...(doubts.length ? ["Not supported by the documents:", doubts.join("\n")] : []),
  ];
}
