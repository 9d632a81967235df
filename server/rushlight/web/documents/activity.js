// What is happening to the documents, above every view: progress, and what became of each drop.

import { byId, el, onClick, say, setChildren } from "../shared/dom.js";
import { counted, dotted, figure, timeLeft } from "../shared/format.js";
import { iconButton } from "../shared/icons.js";
import { createPace } from "./pace.js";

const MOST_LISTED = 200;

export function createActivity(stores, uploads) {
  const cards = new WeakMap();
  let [pace, pacedStore, doneBefore] = [createPace(), null, null];

  function showProgress() {
    const [store, sending, isWaiting] = [stores.current(), uploads.progress(), stores.awaitedEmbedder()];
    if (store?.id !== pacedStore) [pace, pacedStore, doneBefore] = [createPace(), store?.id, null];
    const { in_progress: pending = 0, total = 0 } = store?.file_counts ?? {};
    const [done, left] = [total - pending, pending + (sending ? sending.total - sending.sent : 0)];
    const isListing = store?.status === "in_progress" && !pending;
    const isWorking = !isWaiting && Boolean(left || sending || isListing);
    const seconds = pace(performance.now() / 1000, done, isWorking ? left : 0);
    doneBefore = isWorking ? Math.min(doneBefore ?? done, done) : null;
    byId("indexing").hidden = !isWorking;
    byId("cancel-upload").hidden = !sending;
    say(byId("indexing-label"), left ? (sending ? "Adding documents" : "Indexing") : "Looking for documents");
    const sent = sending?.total && `${figure(sending.sent)} of ${figure(sending.total)} sent`;
    const amount = dotted(
      sent,
      left && `${counted(left, "file")} to go`,
      seconds != null && timeLeft(seconds),
    );
    byId("indexing-amount").textContent = amount;
    if (isWorking && done > doneBefore)
      byId("indexing-bar").value = (done - doneBefore) / (done - doneBefore + left);
    else byId("indexing-bar").removeAttribute("value");
  }

  function card(drop) {
    if (!cards.has(drop)) cards.set(drop, report(drop, uploads));
    return cards.get(drop);
  }

  function render({ isDownloading }) {
    showProgress();
    const embedder = stores.awaitedEmbedder();
    byId("no-embedder").hidden = !embedder || isDownloading(embedder);
    const cut = uploads.interrupted();
    setChildren(byId("drops"), [
      ...(cut ? [interruption(cut, uploads)] : []),
      ...uploads.finished().filter(isWorthAWord).map(card),
    ]);
  }

  onClick("cancel-upload", uploads.cancel);
  onClick("get-embedder", () => stores.provideEmbedder());
  return { render };
}

const isWorthAWord = (drop) =>
  drop.added.length < drop.total || !drop.total || drop.leftOut.length + drop.refused.length > 0;

function interruption({ sent, total, names }, uploads) {
  const missing = total
    ? `${figure(total - sent)} of ${counted(total, "file")} may be missing`
    : "nothing was added";
  const text = `The page was left while ${names.join(", ")} was being added, so ${missing}. Drop it again: what is here already is skipped.`;
  return el(
    "div",
    { class: "caveat row", role: "alert" },
    el("span", {}, text),
    iconButton("close", "Dismiss", () => uploads.dismiss()),
  );
}

function report(drop, uploads) {
  const { added, replaced, unchanged, beside, leftOut, refused, unsent } = drop;
  const because = (paths, reason) => paths.map((path) => ({ path, reason }));
  const groups = [
    ["not added", refused],
    ["replaced", because(replaced, "The older version is under Removed for a day.")],
    [
      "also in a followed folder",
      because(beside, "Both versions are searched. Remove the one that you do not want."),
    ],
    ["already here", because(unchanged, "It has not changed.")],
    ["left out", leftOut],
  ].filter(([, items]) => items.length);
  const counts = groups.map(([what, items]) => `${figure(items.length)} ${what}`);
  const isEmpty = !drop.total && !refused.length && !unsent.length;
  const headline = dotted(
    isEmpty && `There are no documents in ${drop.names.slice(0, 3).join(", ") || "that"}`,
    added.length && `${counted(added.length, "file")} added`,
    ...counts,
    unsent.length && `${figure(unsent.length)} not sent. ${drop.problem}`,
  );
  const items = groups.flatMap(([, each]) => each);
  const line = ({ path, reason }) =>
    el("li", {}, el("bdi", {}, path), " ", el("span", { class: "hint" }, reason));
  const rest =
    items.length > MOST_LISTED &&
    el("li", { class: "hint" }, `and ${figure(items.length - MOST_LISTED)} more`);
  const list = el("ul", { tabindex: 0, "aria-label": "Files" }, items.slice(0, MOST_LISTED).map(line), rest);
  const isBad = refused.length + unsent.length > 0;
  return el(
    "div",
    { class: `report row ${isBad ? "problem" : "remark"}`, role: isBad ? "alert" : "status" },
    items.length
      ? el("details", { open: items.length <= 3 || refused.length > 0 }, el("summary", {}, headline), list)
      : el("span", {}, headline),
    unsent.length > 0 && el("button", { click: () => uploads.retry(drop) }, "Try again"),
    iconButton("close", "Dismiss", () => uploads.dismiss(drop)),
  );
}
