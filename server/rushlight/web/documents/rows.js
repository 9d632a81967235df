// The rows of the documents table: a folder with what it holds, or a file with its state and the reason.

import { el } from "../shared/dom.js";
import { bytes, counted, day, dotted, figure, lastPart } from "../shared/format.js";
import { icon, iconButton } from "../shared/icons.js";

const BADGES = {
  ready: ["good", "Ready"],
  partial: ["caution", "Read in part"],
  indexing: ["accent", "Indexing"],
  waiting: ["neutral", "Waiting"],
  failed: ["bad", "Failed"],
  removed: ["neutral", "Removed"],
};
const ORIGINS = { folder: "From a folder on the server", note: "An app's note" };
const MOST_GAPS = 5;

/** `actions` has `enter`, `open`, `ask`, `remove`, `restore` and `erase`, which each take the item. */
export function row(item, { folder, isWaiting }, actions) {
  const shown = (state) => (state === "indexing" && isWaiting ? "waiting" : state);
  const [title, states, controls] = (item.object === "folder" ? folderParts : fileParts)(
    item,
    shown,
    actions,
  );
  const above = item.path.slice(folder ? folder.length + 1 : 0, -lastPart(item.path).length || undefined);
  const date = el(
    "time",
    { title: new Date(item.modified_at * 1000).toLocaleString() },
    day(item.modified_at),
  );
  return el(
    "tr",
    { "data-id": item.id ?? `${item.path}/` },
    el(
      "td",
      {},
      el(
        "div",
        { class: "name" },
        icon(item.object),
        el("div", {}, title, above && el("bdi", { class: "hint" }, above), notes(item)),
      ),
    ),
    el("td", { class: "state" }, states),
    el("td", { class: "size hint" }, bytes(item.bytes)),
    el("td", { class: "date hint" }, date),
    el("td", { class: "controls" }, controls),
  );
}

const badge = (state, text = BADGES[state][1]) => el("span", { class: `badge ${BADGES[state][0]}` }, text);
const nameOf = (item) => el("bdi", {}, lastPart(item.path) || item.path);

function folderParts(folder, shown, { enter, ask }) {
  const trouble = ["indexing", "partial", "failed"].filter((state) => folder.counts[state]);
  const badges = trouble.map((state) =>
    badge(shown(state), `${figure(folder.counts[state])} ${BADGES[shown(state)][1].toLowerCase()}`),
  );
  return [
    el("button", { class: "plain", click: () => enter(folder) }, nameOf(folder)),
    badges.length ? badges : badge("ready"),
    iconButton("ask", `Ask about ${folder.path}`, () => ask(folder)),
  ];
}

function fileParts(file, shown, { open, ask, remove, restore, erase }) {
  const hasText = ["ready", "partial"].includes(file.state);
  const controls =
    file.state === "removed"
      ? [
          iconButton("again", `Restore ${file.path}`, () => restore(file)),
          iconButton("bin", `Delete ${file.path} for good`, () => erase(file)),
        ]
      : [
          hasText && iconButton("ask", `Ask about ${file.path}`, () => ask(file)),
          iconButton("bin", `Remove ${file.path}`, () => remove(file)),
        ];
  const title = hasText
    ? el("button", { class: "plain", title: ORIGINS[file.origin], click: () => open(file) }, nameOf(file))
    : nameOf(file);
  return [title, badge(shown(file.state)), controls];
}

function notes(item) {
  const note = (text, tone = "hint") => el("p", { class: tone }, text);
  if (item.object === "folder")
    return el(
      "span",
      { class: "hint" },
      counted(
        Object.values(item.counts).reduce((a, b) => a + b),
        "file",
      ),
    );
  if (item.state === "removed") {
    const fate =
      item.origin === "folder"
        ? "It stays in its folder, and out of the store"
        : "It can be restored for a day";
    return note(dotted(`Removed ${day(item.listed_at)}`, fate));
  }
  const gaps = item.gaps.slice(0, MOST_GAPS).map(({ part, reason }) => note(`Not read: ${part}. ${reason}`));
  const more =
    item.gaps.length > MOST_GAPS && note(`And ${counted(item.gaps.length - MOST_GAPS, "more part")}.`);
  return [item.problem && note(item.problem, "hint why"), ...gaps, more];
}
