// The dialog that shows a source: the passage that the model was given, with the quote marked.

import { byId, el, isWebAddress, link, say } from "./dom.js";

const NOTES = {
  marker: "The model named this source. Read it to check that it supports the sentence.",
  attributed: "This passage shares the sentence's wording. Read it to check that it agrees.",
};
const REVOKE_MILLISECONDS = 60_000;

export const sourceName = ({ title, page }) => (page ? `${title}, page ${page}` : title);

export function showSource(api, source, citation) {
  say(byId("source-heading"), sourceName(source));
  byId("source-passage").replaceChildren(...passage(source.text, citation?.quote));
  say(byId("source-note"), NOTES[citation?.method] ?? "The search found this passage for your question.");
  say(byId("source-problem"));
  byId("source-original").replaceChildren(original(api, source));
  byId("source").showModal();
  byId("source-passage").querySelector("mark")?.scrollIntoView({ block: "nearest" });
}

function passage(text, quote) {
  if (!quote) return [text];
  const at = text.indexOf(quote);
  const mark = el("mark", {}, quote);
  return at < 0 ? [mark] : [text.slice(0, at), mark, text.slice(at + quote.length)];
}

function original(api, { url, file_id: fileId }) {
  if (isWebAddress(url) && !url.endsWith(`/v1/files/${fileId}/content`))
    return link(url, "Open the original");
  const click = () => download(api, fileId).catch((error) => say(byId("source-problem"), error.message));
  return el("button", { click }, "Download the file");
}

/** Fetched here because a plain link would carry no API key. */
async function download(api, fileId) {
  const path = `files/${encodeURIComponent(fileId)}`;
  const [file, content] = await Promise.all([api.get(path), api.blob(`${path}/content`)]);
  // A blob's address has our origin, so it must never have a type that a browser would run.
  const address = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  el("a", { href: address, download: file.filename }).click();
  setTimeout(() => URL.revokeObjectURL(address), REVOKE_MILLISECONDS);
}
