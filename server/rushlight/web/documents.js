// The documents panel: the chosen store, the uploads on their way there, and each file's status.

import { byId, el, say, setChildren, setOptions } from "./dom.js";
import { counted, dotted } from "./format.js";

const POLL_MILLISECONDS = 500;
const BADGES = {
  waiting: ["neutral", "Waiting"],
  uploading: ["accent", "Uploading"],
  in_progress: ["accent", "Indexing"],
  completed: ["good", "Ready"],
  failed: ["bad", "Failed"],
  cancelled: ["neutral", "Cancelled"],
};
const NO_EMBEDDER = "Not added, since the search model is not installed. Add it again to be asked again.";

export function createDocuments(client, provideEmbedder, onChange) {
  const uploads = new Set();
  let [stores, entries, chosen, pages] = [[], [], null, 1];
  let [latestRefresh, uploadCount, timer] = [0, 0, null];
  let [actionProblem, listingProblem] = [null, null];
  let queue = Promise.resolve();

  const current = () => stores.find((store) => store.id === chosen) ?? stores[0];

  /** The failure of something that the user did stays until they do the next thing, whatever is polled. */
  function report(error) {
    actionProblem = error?.message;
    render();
  }

  async function refresh() {
    const thisRefresh = ++latestRefresh;
    clearTimeout(timer);
    try {
      stores = await client.stores();
      const found = current()?.file_counts.total ? await client.files(current(), pages) : [];
      if (thisRefresh !== latestRefresh) return;
      [entries, chosen] = [found, current()?.id];
      listingProblem = null;
      if (current()?.file_counts.in_progress && !document.hidden)
        timer = setTimeout(refresh, POLL_MILLISECONDS);
    } catch (error) {
      listingProblem = error.message;
    }
    render();
  }

  function add(files) {
    const batch = files.map((file) => ({
      id: `upload-${++uploadCount}`,
      file,
      name: file.name,
      status: "waiting",
    }));
    for (const upload of uploads) if (upload.status === "failed") uploads.delete(upload);
    for (const upload of batch) uploads.add(upload);
    report(null);
    if (batch.length) queue = queue.then(() => send(batch));
  }

  async function send(batch) {
    const searchable = await provideEmbedder();
    const store = current();
    for (const upload of batch) {
      if (!uploads.has(upload)) continue;
      try {
        if (!searchable) throw new Error(NO_EMBEDDER);
        upload.status = "uploading";
        render();
        await client.add(store ?? (await firstStore()), upload.file);
        await refresh();
        uploads.delete(upload);
      } catch (error) {
        Object.assign(upload, { status: "failed", last_error: error });
      }
    }
    render();
  }

  // Listed afresh, since another tab may have made one: two stores of one name could not be told apart.
  const firstStore = async () => (await client.stores())[0] ?? client.create();

  async function remove(entry) {
    byId("add-files").focus();
    const neverSent = uploads.delete(entry);
    report(null);
    if (!neverSent) await client.remove(entry).then(refresh, report);
  }

  function render() {
    const store = current();
    byId("store").hidden = stores.length < 2;
    setOptions(
      byId("store"),
      stores.map(({ id, name }) => [id, name || id]),
      store?.id,
    );
    setChildren(
      byId("documents"),
      [...uploads, ...entries].map((entry) => row(entry, remove)),
    );
    say(byId("documents-problem"), actionProblem ?? listingProblem ?? "");
    say(byId("documents-note"), summary(store));
    byId("more-documents").hidden = !store || entries.length >= store.file_counts.total;
    onChange();
  }

  byId("store").addEventListener("change", (event) => {
    [chosen, pages] = [event.target.value, 1];
    refresh();
  });
  byId("more-documents").addEventListener("click", () => {
    pages += 1;
    refresh();
  });
  return {
    refresh,
    add,
    report,
    summary: () => summary(current()),
    store: () => (hasText(current()) ? current() : null),
  };
}

// An attached collection was filled by something else, so it has text and no files.
const isAttached = (store) => store?.rushlight.backend === "attached";
const hasText = (store) =>
  isAttached(store) || Boolean(store?.file_counts.completed || store?.file_counts.in_progress);

function summary(store) {
  if (isAttached(store)) return "An existing Qdrant collection, read-only";
  if (!store?.file_counts.total) return "";
  const { completed, in_progress: indexing, failed } = store.file_counts;
  return dotted(
    `${counted(completed, "document")} ready`,
    indexing && `${indexing} indexing`,
    failed && `${failed} failed`,
  );
}

function notRead([{ part, reason }, ...others]) {
  return `Not read: ${part}${others.length ? ` and ${others.length} more` : ""}. ${reason}`;
}

function row(entry, remove) {
  const [tone, status] = BADGES[entry.status];
  const button = {
    class: "quiet icon",
    "aria-label": `Remove ${entry.name}`,
    disabled: entry.status === "uploading",
  };
  return el(
    "li",
    { "data-id": entry.id },
    el("bdi", { title: entry.name }, entry.name),
    el("span", { class: `badge ${tone}` }, status),
    el("button", { ...button, click: () => remove(entry) }, "×"),
    entry.last_error && el("p", { class: "hint" }, entry.last_error.message),
    entry.gaps?.length > 0 && el("p", { class: "hint" }, notRead(entry.gaps)),
  );
}
