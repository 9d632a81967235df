// Takes things out of the page: to the clipboard, or as a download.

import { path } from "./api.js";
import { el } from "./dom.js";
import { lastPart } from "./format.js";
import { icon, iconButton } from "./icons.js";
import { toast } from "./messages.js";

const REVOKE_MILLISECONDS = 60_000;
const TICK_MILLISECONDS = 1500;

export function copyButton(label, text) {
  const button = iconButton("copy", label, async () => {
    if (!(await copy(text))) return toast("The browser would not copy it. Select the text instead.");
    button.replaceChildren(icon("done"));
    setTimeout(() => button.replaceChildren(icon("copy")), TICK_MILLISECONDS);
  });
  return button;
}

async function copy(text) {
  if (navigator.clipboard)
    return navigator.clipboard.writeText(text).then(
      () => true,
      () => false,
    );
  // A page that came over plain HTTP from another machine has no clipboard object.
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return copied;
}

export function download(name, content) {
  // A blob's address has our origin, so it must never have a type that a browser would run.
  const address = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  el("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), REVOKE_MILLISECONDS);
}

/** Fetched here because a plain link would carry no API key. */
export async function downloadFile(api, id) {
  const [file, { content }] = await Promise.all([
    api.get(path`files/${id}`),
    api.blob(path`files/${id}/content`),
  ]);
  download(lastPart(file.filename), content);
}
