// Line drawings on a grid of 20, and the buttons that show one alone.

import { el } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";
const DRAWINGS = {
  again: "M16 10a6 6 0 1 1-2-4.5M14.5 2.5V6H11",
  ask: "M4 4h12a1 1 0 0 1 1 1v8a1 1 0 0 1-1 1H9l-3.5 3v-3H4a1 1 0 0 1-1-1V5a1 1 0 0 1 1-1z",
  back: "M12 5l-5 5 5 5",
  bin: "M4 6h12M8 6V4h4v2M5.5 6l.7 10h7.6l.7-10M8.5 9v4M11.5 9v4",
  close: "M5 5l10 10M15 5L5 15",
  copy: "M7 7h9v10H7zM4 13V3h9",
  done: "M4 10.5l4 4 8-9",
  download: "M10 3v10M6 9l4 4 4-4M4 16.5h12",
  edit: "M4 16l.8-3.5 8.7-8.7 2.7 2.7-8.7 8.7zM11.5 5.8l2.7 2.7",
  file: "M5 3h6.5L15 6.5V17H5zM11.5 3v3.5H15",
  folder: "M3 5h5l1.5 2H17v9H3z",
  forward: "M8 5l5 5-5 5",
  menu: "M3.5 6h13M3.5 10h13M3.5 14h13",
  more: "M4.5 10h.6M9.7 10h.6M14.9 10h.6",
  plus: "M10 4v12M4 10h12",
  zoom: "M9 14.5a5.5 5.5 0 1 1 0-11 5.5 5.5 0 0 1 0 11zM13 13l4 4M7 9h4M9 7v4",
};

export function icon(name) {
  const [picture, line] = ["svg", "path"].map((tag) => document.createElementNS(SVG, tag));
  picture.setAttribute("viewBox", "0 0 20 20");
  picture.setAttribute("aria-hidden", "true");
  line.setAttribute("d", DRAWINGS[name]);
  picture.append(line);
  return picture;
}

export const iconButton = (name, label, click) =>
  el("button", { type: "button", class: "quiet icon", "aria-label": label, title: label, click }, icon(name));

export function drawIcons() {
  for (const node of document.querySelectorAll("[data-icon]")) {
    node.prepend(icon(node.dataset.icon));
    if (node.ariaLabel) node.title = node.ariaLabel;
  }
}
