// Markdown within one line. Pure. A span has either `spans` or, at the leaves, `text` and its `start`.

// Each repeat is bounded, so that a line full of unclosed marks still takes linear time.
const PATTERN = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/u,
    /(?<!`)(?<ticks>`{1,3})(?!`)(?<code>.{1,400}?)(?<!`)\k<ticks>(?!`)/u,
    /!?\[(?<label>[^[\]]{1,400})\]\((?<address>https?:\/\/(?:[^\s()]|\([^\s()]{0,100}\)){1,800})\)/u,
    /(?<bare>https?:\/\/[^\s<>()[\]`*]{0,800}[^\s<>()[\]`*.,;:!?'"])/u,
    /(?<stars>\*{2,3})(?<starred>[^\s*](?:.{0,600}?[^\s\\])??)\k<stars>(?!\*)/u,
    /(?<![\w*])\*(?<slanted>[^\s*](?:.{0,600}?[^\s*\\])??)\*(?![\w*])/u,
    /(?<![\p{L}\p{N}_])(?<bars>_{1,3})(?<barred>[^\s_](?:.{0,600}?[^\s_\\])??)\k<bars>(?![\p{L}\p{N}_])/u,
    /~~(?<struck>[^\s~].{0,600}?)~~/u,
  ]
    .map((part) => part.source)
    .join("|"),
  "dgu",
);
const EMPHASIS = [null, "em", "strong", "both"];

export function parseInline({ text, start }) {
  const spans = [];
  let at = 0;
  const plain = (end) =>
    end > at && spans.push({ type: "text", text: text.slice(at, end), start: start + at });
  for (const match of text.matchAll(PATTERN)) {
    plain(match.index);
    spans.push(spanOf(match, start));
    at = match.index + match[0].length;
  }
  plain(text.length);
  return spans;
}

function spanOf({ groups, indices }, start) {
  const piece = (name) => ({ text: groups[name], start: start + indices.groups[name][0] });
  const leaf = (name) => ({ type: "text", ...piece(name) });
  if (groups.escaped) return leaf("escaped");
  if (groups.code) return { type: "code", spans: [leaf("code")] };
  // A picture becomes a link too: loading it would tell another host what the model wrote.
  if (groups.address) return { type: "link", address: groups.address, spans: parseInline(piece("label")) };
  if (groups.bare) return { type: "link", address: groups.bare, spans: [leaf("bare")] };
  if (groups.struck) return { type: "del", spans: parseInline(piece("struck")) };
  if (groups.slanted) return { type: "em", spans: parseInline(piece("slanted")) };
  const marks = groups.stars ?? groups.bars;
  return { type: EMPHASIS[marks.length], spans: parseInline(piece(groups.stars ? "starred" : "barred")) };
}
