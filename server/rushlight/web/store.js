// The calls that the page makes on vector stores and their files.

const DEFAULT_NAME = "docs"; // also the store that `serve --docs` fills
const PAGE_SIZE = 50;
const FROM_THE_PAGE = { added_by: "page" };

export function createStoreClient(api) {
  const names = new Map(); // of uploads, by file id; a store's listing has none

  async function listed(path, most, query = {}) {
    const items = [];
    for (let more = true; more && items.length < most;) {
      const after = items.length ? { after: items.at(-1).id } : {};
      const page = await api.get(`${path}?${new URLSearchParams({ limit: PAGE_SIZE, ...after, ...query })}`);
      items.push(...page.data);
      more = page.has_more;
    }
    return items;
  }

  async function named(entry) {
    if (entry.path ?? entry.note_id) return { ...entry, name: entry.path ?? entry.note_id };
    if (!names.has(entry.id)) {
      const file = await api.get(`files/${entry.id}`).catch((error) => {
        if (error.code !== "not_found") throw error; // It was deleted after the listing.
      });
      names.set(entry.id, file?.filename ?? entry.id);
    }
    return { ...entry, name: names.get(entry.id) };
  }

  return {
    /** The live stores, with the default one first. */
    async stores() {
      const live = (await listed("vector_stores", Infinity)).filter((store) => store.status !== "expired");
      return live.sort((a, b) => (b.name === DEFAULT_NAME) - (a.name === DEFAULT_NAME));
    },

    create: () => api.post("vector_stores", { name: DEFAULT_NAME }),

    /** The newest files. In a store too large to show whole, the failures come first. */
    async files(store, pages) {
      const [path, most, counts] = [`vector_stores/${store.id}/files`, pages * PAGE_SIZE, store.file_counts];
      const failed =
        counts.failed && counts.total > most ? await listed(path, most, { filter: "failed" }) : [];
      const byId = new Map([...failed, ...(await listed(path, most))].map((entry) => [entry.id, entry]));
      return Promise.all([...byId.values()].map(named));
    },

    async add(store, file) {
      const form = new FormData();
      form.append("purpose", "assistants");
      form.append("file", file);
      const { id, filename } = await api.post("files", form);
      names.set(id, filename);
      try {
        await api.post(`vector_stores/${store.id}/files`, { file_id: id, attributes: FROM_THE_PAGE });
      } catch (error) {
        await api.delete(`files/${id}`); // Nothing on the page would show it, or could remove it.
        throw error;
      }
    },

    /** A file that came some other way may have other uses, so it only leaves the store. */
    remove(entry) {
      const ours = entry.attributes?.added_by === FROM_THE_PAGE.added_by;
      return api.delete(
        ours ? `files/${entry.id}` : `vector_stores/${entry.vector_store_id}/files/${entry.id}`,
      );
    },
  };
}
