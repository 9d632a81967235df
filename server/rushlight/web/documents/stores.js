// The stores, which of them is chosen, and making and deleting one.

import { path, query } from "../shared/api.js";
import { byId, onClick, setOptions } from "../shared/dom.js";
import { counted, dotted, figure } from "../shared/format.js";
import { inquire, toast, toastFailure } from "../shared/messages.js";
import { remembered } from "../shared/remembered.js";

const DEFAULT_NAME = "docs"; // also the store that `serve --docs` fills

// An attached collection was filled by something else, so it has text and no files.
export const isAttached = (store) => store?.rushlight.backend === "attached";

/** `embedders` has `standard()`, `isInstalled(name)` and `provide(name)`. */
export function createStores(api, embedders, onChange) {
  const chosen = remembered("store", null, { lasting: true });
  const selects = [byId("store"), byId("composer-store")];
  let [stores, latest, problem] = [[], 0, ""];

  const current = () => stores.find((store) => store.id === chosen.get()) ?? stores[0];
  const embedderOf = (store) => store?.rushlight.embedder ?? embedders.standard();

  async function listAll() {
    const found = [];
    for (let more = true; more;) {
      const page = await api.get(`vector_stores?${query({ limit: 100, after: found.at(-1)?.id })}`);
      found.push(...page.data);
      more = page.has_more;
    }
    const live = found.filter((store) => store.status !== "expired");
    return live.sort((a, b) => (b.name === DEFAULT_NAME) - (a.name === DEFAULT_NAME));
  }

  async function refresh() {
    const thisRefresh = ++latest;
    try {
      const found = await listAll();
      if (thisRefresh !== latest) return;
      [stores, problem] = [found, ""];
      if (current() && current().id !== chosen.get() && !chosen.get()) chosen.set(current().id);
    } catch (error) {
      if (!["unreachable", "silent"].includes(error.code)) problem = error.message;
    }
    render();
  }

  function render() {
    const options = stores.map(({ id, name }) => [id, name || id]);
    for (const select of selects) setOptions(select, options, current()?.id);
    byId("store").hidden = !stores.length;
    byId("composer-store").hidden = stores.length < 2;
    byId("delete-store").hidden = !current() || isAttached(current());
    onChange();
  }

  function choose(id) {
    chosen.set(id);
    render();
  }

  async function create() {
    const text = "A store is a set of documents that are searched together.";
    const name = await inquire({ heading: "Make a store", text, field: "Name", action: "Make it" });
    if (!name) return;
    const namesake = stores.find((store) => store.name === name);
    if (namesake) toast(`There is a store named ${name} already, so that one is shown.`);
    chosen.set((namesake ?? (await api.post("vector_stores", { name }))).id);
    await refresh();
  }

  async function remove() {
    const { id, name, file_counts: counts } = current();
    const text = `Its index of ${counted(counts.total, "file")} is erased, with the copies that were added here and their passages in conversations. This cannot be undone. Your own files stay where they are.`;
    if (!(await inquire({ heading: `Delete the store ${name || id}?`, text, action: "Delete" }))) return;
    await api.delete(path`vector_stores/${id}`);
    chosen.set(null);
    await refresh();
    byId("new-store").focus();
  }

  function awaitedEmbedder() {
    const store = current();
    const isNeeded = store?.file_counts.in_progress || store?.file_counts.completed;
    return isNeeded && !embedders.isInstalled(embedderOf(store)) ? embedderOf(store) : null;
  }

  for (const select of selects) select.addEventListener("change", () => choose(select.value));
  onClick("new-store", () => create().catch(toastFailure));
  onClick("delete-store", () => remove().catch(toastFailure));
  return {
    refresh,
    current,
    choose,
    awaitedEmbedder,
    problem: () => problem,
    provideEmbedder: (store = current()) => embedders.provide(embedderOf(store)),
    /** The server makes it only if there is none, however many tabs ask at once. */
    makeDefault: () => api.put(`vector_stores/${DEFAULT_NAME}`),
    hasText: () =>
      isAttached(current()) ||
      Boolean(current()?.file_counts.completed || current()?.file_counts.in_progress),
    summary: () => summary(current(), awaitedEmbedder()),
  };
}

function summary(store, isWaiting) {
  if (isAttached(store)) return "An existing Qdrant collection, read-only";
  if (!store?.file_counts.total) return "";
  const { completed, in_progress: pending, failed } = store.file_counts;
  return dotted(
    `${counted(completed, "document")} ready`,
    pending && `${figure(pending)} ${isWaiting ? "waiting" : "indexing"}`,
    failed && `${figure(failed)} failed`,
  );
}
