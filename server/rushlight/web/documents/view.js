// The documents view. The server filters and orders, so only one page of rows is ever here.

import { path, query } from "../shared/api.js";
import { byId, el, onClick, say, setChildren } from "../shared/dom.js";
import { counted, figure, lastPart } from "../shared/format.js";
import { inquire, toast, toastFailure } from "../shared/messages.js";
import { row } from "./rows.js";
import { isAttached } from "./stores.js";

const PAGE_SIZE = 100;
const TYPING_MILLISECONDS = 150;
const FILTERS = { failed: "Failed", partial: "Read in part", indexing: "Indexing", removed: "Removed" };
const START = { folder: "", query: "", state: "", offset: 0 };

/** `page` has `ask(about)`, `showFile(store, source)` and `removed()`. */
export function createDocumentsView(api, stores, page) {
  const search = byId("file-search");
  let view = { ...START, order: "name", descending: false };
  let [listing, listedStore, latest, typing] = [null, null, 0, null];

  const route = (file) => path`vector_stores/${listedStore}/documents/${file.id}`;

  async function refresh() {
    const [store, thisRefresh] = [stores.current()?.id, ++latest];
    if (store !== listedStore)
      [listing, listedStore, view, search.value] = [null, store, { ...view, ...START }, ""];
    if (byId("documents-view").hidden) return;
    let problem = stores.problem();
    try {
      const found =
        store &&
        (await api.get(`${path`vector_stores/${store}/documents`}?${query({ ...view, limit: PAGE_SIZE })}`));
      if (thisRefresh !== latest) return;
      if (found && view.offset && !found.data.length) return look({});
      listing = found;
    } catch (error) {
      if (!["unreachable", "silent"].includes(error.code)) problem = error.message;
    }
    say(byId("documents-problem"), problem);
    render();
  }

  function look(changes) {
    view = { ...view, offset: 0, ...changes };
    byId("files").scrollTop = 0;
    return refresh();
  }

  function enter(folder) {
    search.value = "";
    byId("files").focus();
    look({ ...START, folder });
  }

  const after = (call) => call.then(stores.refresh).catch(toastFailure);

  const actions = {
    enter: (folder) => enter(folder.path),
    ask: (item) => page.ask({ store: listedStore, path: item.path, file_id: item.id }),
    open: (file) =>
      page.showFile(listedStore, { title: lastPart(file.path), path: file.path, file_id: file.id }),
    restore: (file) => after(api.post(`${route(file)}/restore`)),
    remove(file) {
      const removal = route(file);
      const offerUndo = () => {
        toast(`Removed ${file.path}`, ["Undo", () => after(api.post(`${removal}/restore`))]);
        page.removed();
      };
      // A second click on the same button finds the file gone, as was wished.
      after(
        api.delete(removal).then(offerUndo, (error) => error.code === "not_found" || Promise.reject(error)),
      );
    },
    async erase(file) {
      const text =
        file.origin === "folder"
          ? "It stays in its folder and out of the store, and is no longer listed here."
          : "The server's copy is erased, also from any other store that has it, and cannot be brought back.";
      if (await inquire({ heading: `Delete ${lastPart(file.path)} for good?`, text, action: "Delete" }))
        after(api.delete(path`files/${file.id}`));
    },
  };

  function render() {
    const { data = [], total = 0, counts = {} } = listing ?? {};
    const store = stores.current();
    const isBare = !store || (listing && !view.folder && !view.query && !Object.values(counts).some(Boolean));
    const context = { folder: view.folder, isWaiting: stores.awaitedEmbedder() };
    setChildren(
      byId("file-rows"),
      data.map((item) => row(item, context, actions)),
    );
    byId("file-table").hidden = !data.length;
    byId("file-tools").hidden = byId("file-path").hidden = Boolean(isBare);
    byId("empty-files").hidden = !isBare || isAttached(store);
    byId("add-files").hidden = byId("add-folder").hidden = isAttached(store);
    say(
      byId("no-files"),
      listing && !isBare && !data.length
        ? view.query
          ? "No file's path matches."
          : "There are no files here."
        : "",
    );
    say(byId("documents-summary"), stores.summary());
    say(byId("documents-caveat"), caveatOf(store));
    showFilters(counts);
    showPath();
    byId("file-paging").hidden = total <= PAGE_SIZE;
    say(
      byId("file-range"),
      `${figure(view.offset + 1)}–${figure(view.offset + data.length)} of ${figure(total)}`,
    );
    byId("previous-files").ariaDisabled = !view.offset;
    byId("next-files").ariaDisabled = view.offset + PAGE_SIZE >= total;
    for (const header of byId("file-table").querySelectorAll("[data-order]"))
      header.ariaSort =
        header.dataset.order === view.order ? (view.descending ? "descending" : "ascending") : null;
  }

  function showFilters({ removed = 0, ...present }) {
    const counts = { ...present, removed, "": Object.values(present).reduce((a, b) => a + b, 0) };
    const filter = ([state, label]) => {
      const attributes = {
        "data-id": state,
        "aria-pressed": `${state === view.state}`,
        click: () => look({ state }),
      };
      return el(
        "button",
        attributes,
        `${label} `,
        el("span", { class: "count" }, figure(counts[state] ?? 0)),
      );
    };
    const useful = Object.entries(FILTERS).filter(([state]) => counts[state] || state === view.state);
    setChildren(byId("file-filters"), [["", "All"], ...useful].map(filter));
  }

  function showPath() {
    const names = view.folder ? view.folder.split("/") : [];
    const step = (name, depth) => {
      const folder = names.slice(0, depth).join("/");
      const attributes = {
        class: "plain",
        "aria-current": depth === names.length && "location",
        click: () => enter(folder),
      };
      return el("li", { "data-id": folder }, el("button", attributes, el("bdi", {}, name)));
    };
    setChildren(byId("crumbs"), ["All files", ...names].map(step));
    byId("ask-folder").hidden = !view.folder;
  }

  search.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => look({ query: search.value.trim() }), TYPING_MILLISECONDS);
  });
  for (const header of byId("file-table").querySelectorAll("[data-order]")) {
    const { order } = header.dataset;
    header.addEventListener("click", () =>
      look({ order, descending: order === view.order ? !view.descending : order !== "name" }),
    );
  }
  for (const [id, by] of [
    ["previous-files", -PAGE_SIZE],
    ["next-files", PAGE_SIZE],
  ])
    onClick(id, () => byId(id).ariaDisabled !== "true" && look({ offset: Math.max(view.offset + by, 0) }));
  onClick("ask-folder", () => actions.ask({ path: view.folder }));
  return { refresh, folder: () => (byId("documents-view").hidden ? "" : view.folder) };
}

function caveatOf(store) {
  const { files_hidden: hidden, language_notice: notice } = store?.rushlight ?? {};
  const away =
    hidden &&
    `${counted(hidden, "file")} cannot be shown or searched, since the folder is away or no longer served.`;
  return [away, notice?.message].filter(Boolean).join(" ");
}
