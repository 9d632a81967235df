// A page of a PDF or a scan, with the quote's lines marked on it.
// It is painted on a canvas: a picture's address would carry no API key, and the policy admits no blob.

import { path } from "../shared/api.js";
import { el } from "../shared/dom.js";

export async function renderPage(api, fileId, number, regions) {
  const { content, headers } = await api.blob(path`files/${fileId}/pages/${number}`);
  const picture = await createImageBitmap(content);
  const marks = regions.filter(({ page }) => page === number).map(({ box }) => mark(box));
  const label = `Page ${number}${marks.length ? ", with the quote marked" : ""}`;
  const canvas = el("canvas", {
    width: picture.width,
    height: picture.height,
    role: "img",
    "aria-label": label,
  });
  canvas.getContext("2d").drawImage(picture, 0, 0);
  picture.close();
  return { node: el("div", { class: "sheet" }, canvas, marks), count: Number(headers.get("x-page-count")) };
}

function mark([left, top, right, bottom]) {
  const node = el("mark");
  node.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${share * 100}%`).join(" ");
  return node;
}
