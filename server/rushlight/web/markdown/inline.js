// Markdown within one line. Pure. A span has either `spans` or, at the leaves, `text` and its `start`.

// Each repeat is bounded, so that a line full of unclosed marks still takes linear time.
const CODE = /(?<![`\\])(`{1,3})(?!`)(.{1,400}?)(?<!`)\1(?!`)/g;
const MASK = "\0";
// A mark that touches a letter or a figure on its outer side, as in 2**3**2, is arithmetic or code. So are
// bars around one word, as in __name__. A backslash in a path or a formula escapes nothing.
const PATTERN = new RegExp(
  [
    /(?<code>\0+\x01)/u,
    /(?<![:\\])\\(?<escaped>[*_`|])/u,
    /!?\[(?<label>[^[\]]{1,400})\]\((?<address>https?:\/\/(?:[^\s()\0]|\([^\s()\0]{0,100}\)){1,800})\)/u,
    /(?<bare>https?:\/\/[^\s<>()[\]`*\0]{0,800}[^\s<>()[\]`*.,;:!?'"\0])/u,
    /(?<![\w*/)\]])(?<stars>\*{2,3})(?<starred>[^\s*/](?:.{0,600}?[^\s\\/])??)\k<stars>(?![*A-Za-z0-9])/u,
    /(?<![\w*/\\.)\]])\*(?<slanted>[^\s*/.,](?:.{0,600}?[^\s*\\/])??)\*(?![\w*])/u,
    /(?<![\p{L}\p{N}_])(?<bars>_{1,3})(?<barred>[^\s_]{1,100} [^_]{0,600}?[^\s_\\])\k<bars>(?![\p{L}\p{N}_])/u,
    /~~(?<struck>[^\s~].{0,600}?)~~/u,
  ]
    .map((part) => part.source)
    .join("|"),
  "dgu",
);
const EMPHASIS = [null, "em", "strong", "both"];

/** Code binds tightest, so the other marks are looked for in a copy where each piece of code is blanked. */
export function parseInline({ text, start }) {
  const blanked = (found) => `${MASK.repeat(found.length - 1)}\x01`;
  const masked = text.replace(/[\0\x01]/g, " ").replace(CODE, blanked);
  const spans = [];
  let at = 0;
  const plain = (end) =>
    end > at && spans.push({ type: "text", text: text.slice(at, end), start: start + at });
  for (const match of masked.matchAll(PATTERN)) {
    plain(match.index);
    spans.push(spanOf(match, text, start));
    at = match.index + match[0].length;
  }
  plain(text.length);
  return spans;
}

function spanOf({ groups, indices }, text, start) {
  function piece(name, margin = 0) {
    const [from, to] = indices.groups[name];
    return { text: text.slice(from + margin, to - margin), start: start + from + margin };
  }
  const leaf = (...part) => ({ type: "text", ...piece(...part) });
  if (groups.escaped) return leaf("escaped");
  if (groups.code) return { type: "code", spans: [leaf("code", /^`+/.exec(piece("code").text)[0].length)] };
  // A picture becomes a link too: loading it would tell another host what the model wrote.
  if (groups.address) return { type: "link", address: groups.address, spans: parseInline(piece("label")) };
  if (groups.bare) return { type: "link", address: groups.bare, spans: [leaf("bare")] };
  if (groups.struck) return { type: "del", spans: parseInline(piece("struck")) };
  if (groups.slanted) return { type: "em", spans: parseInline(piece("slanted")) };
  const marks = groups.stars ?? groups.bars;
  return { type: EMPHASIS[marks.length], spans: parseInline(piece(groups.stars ? "starred" : "barred")) };
}
