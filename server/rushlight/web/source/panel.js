// The panel that opens a document at the place: beside the conversation, or over it on a narrow screen.

import { path } from "../shared/api.js";
import { byId, el, isWebAddress, link, onClick, say } from "../shared/dom.js";
import { dotted } from "../shared/format.js";
import { downloadFile } from "../shared/taking.js";
import { renderBlocks, renderPassage } from "./excerpt.js";
import { placeOf } from "./names.js";
import { renderPage } from "./page.js";

const NOTES = {
  marker: "The model named this source. Read it to check that it supports the sentence.",
  attributed: "This passage shares the sentence's wording. Read it to check that it agrees.",
  computed: "The answer was worked out from this file.",
};
const FOUND = "The search found this passage for your question.";
const SCANNED = "It was read from a scan, and may be misread.";
const HAS_PAGES = /\.(pdf|png|jpe?g|tiff?)$/i;
const PASSAGES_A_STEP = 6;
const WIDE = matchMedia("(min-width: 64rem)");

export function createSourcePanel(api) {
  const [dialog, body] = [byId("source"), byId("source-body")];
  let [open, latest, opener] = [null, 0, null];

  /** With no citations and no text, the file opens at its start. */
  function show(store, source, citations = []) {
    const near = piecesOf(source.text);
    const quotes = citations.length ? citations.flatMap(({ quote }) => piecesOf(quote)) : near;
    const request = {
      quotes: quotes.slice(0, 200),
      near: near.slice(0, 200),
      page: source.page,
      before: 1,
      after: near.length ? 1 : PASSAGES_A_STEP,
    };
    open = {
      store,
      source,
      request,
      quote: citations[0]?.quote,
      regions: citations.flatMap((each) => each.regions ?? []),
    };
    say(byId("source-heading"), source.title);
    const note = `${NOTES[citations[0]?.method] ?? FOUND}${source.ocr ? ` ${SCANNED}` : ""}`;
    say(byId("source-note"), source.text ? note : "");
    byId("source-original").replaceChildren(original(api, source));
    byId("source-tools").hidden = true;
    body.replaceChildren(el("p", { class: "hint" }, "Opening…"));
    if (!dialog.contains(document.activeElement)) opener = document.activeElement;
    if (!dialog.open) WIDE.matches ? dialog.show() : dialog.showModal();
    byId("close-source").focus();
    load(async (current) => {
      await findPlace(current);
      const hasPages = current.regions.length > 0 || HAS_PAGES.test(source.title);
      current.page = hasPages ? (current.regions[0]?.page ?? source.page ?? 1) : null;
      return hasPages ? pageView(current) : textView(current);
    });
  }

  async function findPlace(current) {
    const { store, source, request } = current;
    if (!(store && source.file_id)) return;
    try {
      current.place = await api.post(
        path`vector_stores/${store}/documents/${source.file_id}/excerpt`,
        request,
      );
      if (!current.regions.length) current.regions = current.place.regions;
    } catch (error) {
      current.problem = error.code === "not_found" ? "" : error.message;
    }
  }

  async function pageView(current) {
    try {
      const { node, count } = await renderPage(api, current.source.file_id, current.page, current.regions);
      return { nodes: [node], count };
    } catch (error) {
      return { ...textView(current), problem: `The page cannot be shown. ${error.message}` };
    }
  }

  function textView({ place, source, quote, request, problem }) {
    if (!place) {
      const why = source.text
        ? "The file cannot be opened at this place, so this is the passage as the model had it."
        : "The file has no text to show.";
      return { nodes: renderPassage(source.text ?? quote ?? "", quote), problem: problem || why };
    }
    const more = (side, label) => {
      const click = () => {
        request[side] = Math.min(request[side] + PASSAGES_A_STEP, 1000);
        body.focus();
        load(async (current) => (await findPlace(current), { ...textView(current), side }));
      };
      return el("button", { class: "link", click }, label);
    };
    const nodes = [
      place.more_before && more("before", "Show earlier"),
      ...renderBlocks(place.blocks),
      place.more_after && more("after", "Show later"),
    ];
    return { nodes: nodes.filter(Boolean) };
  }

  /** Only the latest that was asked for is shown. */
  async function load(make) {
    const [thisLoad, current] = [++latest, open];
    const { nodes, count, problem, side } = await make(current);
    if (thisLoad !== latest) return;
    const { source, place, page } = current;
    const where = placeOf({ ...source, heading: place?.heading ?? source.heading });
    say(
      byId("source-place"),
      dotted(source.path?.slice(0, source.path.lastIndexOf("/") + 1), source.text && where),
    );
    say(byId("source-problem"), problem);
    showTools(page, count);
    const fromEnd = body.scrollHeight - body.scrollTop;
    body.replaceChildren(el("div", { class: count ? "paper" : "text" }, nodes));
    if (side === "before") body.scrollTop = body.scrollHeight - fromEnd;
    if (side) return;
    body.scrollTo(0, 0);
    body.querySelector("mark")?.scrollIntoView({ block: "center", inline: "nearest" });
  }

  function showTools(page, count) {
    byId("source-tools").hidden = !page;
    byId("source-paging").hidden = !count;
    byId("show-page").ariaPressed = Boolean(count);
    byId("show-text").ariaPressed = !count;
    byId("previous-sheet").ariaDisabled = page === 1;
    byId("next-sheet").ariaDisabled = page === count;
    say(byId("sheet-number"), count ? `${page} of ${count}` : "");
  }

  function turn(by) {
    return ({ currentTarget }) => {
      if (currentTarget.ariaDisabled === "true") return;
      currentTarget.ariaDisabled = true; // until the page is here, and with it how many there are
      open.page += by;
      load(pageView);
    };
  }

  function close() {
    if (!dialog.open) return;
    const hadFocus = dialog.contains(document.activeElement);
    dialog.close();
    latest += 1;
    body.replaceChildren();
    if (hadFocus) opener?.focus();
  }

  onClick("close-source", close);
  onClick("show-page", () => load(pageView));
  onClick("show-text", () => load(textView));
  onClick("previous-sheet", turn(-1));
  onClick("next-sheet", turn(1));
  onClick("zoom-sheet", ({ currentTarget }) => {
    currentTarget.ariaPressed = body.classList.toggle("zoomed");
    body.querySelector("mark")?.scrollIntoView({ block: "center", inline: "start" });
  });
  dialog.addEventListener("keydown", (event) => event.key === "Escape" && close());
  WIDE.addEventListener("change", close);
  return { show, close };
}

/** A source's text has an ellipsis wherever something was left out. */
const piecesOf = (text = "") =>
  text
    .split(/\n|(?:^| )…(?: |$)/m)
    .map((piece) => piece.trim().slice(0, 20_000))
    .filter(Boolean);

function original(api, { url, file_id: fileId }) {
  if (isWebAddress(url) && !url.endsWith(`/v1/files/${fileId}/content`))
    return link(url, "Open the original");
  const click = () => downloadFile(api, fileId).catch((error) => say(byId("source-problem"), error.message));
  return el("button", { click }, "Download the file");
}
