// Sends what was dropped to the store and the folder that were shown at that moment, one file at a time.

import { path, query } from "../shared/api.js";
import { remembered } from "../shared/remembered.js";
import { screenOffers } from "./screening.js";

const NO_EMBEDDER = "The search model is not installed.";
const CANCELLED = "The upload was cancelled.";
// These are about one file. Any other refusal would meet the rest too.
const OF_THE_FILE = ["request_too_large", "unsupported_content", "invalid_request"];
const LATEST_DATE = Date.UTC(2199, 0);

export function createUploads(api, stores, onChange) {
  const underWay = remembered("upload", null); // so that a reload can say what it cut short
  let interrupted = underWay.get();
  let [drops, queue] = [[], Promise.resolve()];

  const unfinished = () => drops.filter((drop) => !drop.isDone);
  const count = (name) => unfinished().reduce((sum, drop) => sum + drop[name], 0);
  const progress = () => (unfinished().length ? { sent: count("sent"), total: count("total") } : null);

  function changed() {
    const names = unfinished().flatMap((drop) => drop.names);
    underWay.set(progress() ? { ...progress(), names: names.slice(0, 3) } : interrupted);
    onChange();
  }

  /** One file by itself was plainly meant, as is a path on the command line: it is `named`. */
  function add(offers, { store, folder, named = offers.length === 1 && !offers[0].path.includes("/") }) {
    const names = [...new Set(offers.map((offer) => offer.path.split("/")[0]))];
    const outcomes = { added: [], replaced: [], unchanged: [], beside: [] };
    const drop = {
      store,
      folder,
      named,
      names,
      sent: 0,
      total: 0,
      ...outcomes,
      leftOut: [],
      refused: [],
      unsent: [],
      controller: new AbortController(),
    };
    // Word of a file that did not arrive stays until it is dismissed.
    const lasting = drops.filter((each) => !each.isDone || each.unsent.length || each.refused.length);
    [drops, interrupted] = [[...lasting, drop], null];
    const screening = screenOffers(api, offers, named).then((found) => {
      Object.assign(drop, { leftOut: found.leftOut, refused: found.refused, total: found.files.length });
      changed();
      return found.files;
    });
    screening.catch(() => {}); // It is met again when its turn comes.
    queue = queue.then(async () => {
      let files = offers;
      try {
        files = await screening;
        if (files.length) await send(drop, files);
      } catch (error) {
        drop.unsent = files.slice(drop.sent);
        drop.problem = drop.controller.signal.aborted ? CANCELLED : error.message;
      }
      await stores.refresh();
      drop.isDone = true;
      changed();
    });
    changed();
  }

  async function send(drop, files) {
    if (!(await stores.provideEmbedder(drop.store))) throw new Error(NO_EMBEDDER);
    drop.store ??= await stores.makeDefault();
    for (const offer of files) {
      try {
        drop[(await put(drop, offer)).outcome].push(offer.path);
      } catch (error) {
        const isUnreadable = error.code === "unreachable" && !(await canRead(offer.file));
        if (!OF_THE_FILE.includes(error.code) && !isUnreadable) throw error;
        const reason = isUnreadable ? "It changed or went after it was dropped." : error.message;
        drop[error.details?.left_out ? "leftOut" : "refused"].push({ path: offer.path, reason });
      }
      drop.sent += 1;
      changed();
    }
  }

  function put({ store, folder, named, controller }, { path: where, file }) {
    const form = new FormData();
    form.append("purpose", "assistants");
    form.append("file", file);
    const modified = Math.floor(Math.min(Math.max(file.lastModified, 0), LATEST_DATE) / 1000);
    const details = query({
      path: folder ? `${folder}/${where}` : where,
      modified_at: modified,
      named: `${named}`,
    });
    return api.post(`${path`vector_stores/${store.id}/documents`}?${details}`, form, {
      signal: controller.signal,
    });
  }

  function dismiss(drop) {
    drops = drops.filter((each) => each !== drop);
    if (!drop) interrupted = null;
    changed();
  }

  window.addEventListener("beforeunload", (event) => progress() && event.preventDefault());
  return {
    add,
    progress,
    dismiss,
    interrupted: () => interrupted,
    finished: () => drops.filter((drop) => drop.isDone),
    cancel: () => unfinished().forEach((drop) => drop.controller.abort()),
    retry(drop) {
      dismiss(drop);
      add(drop.unsent, drop);
    },
  };
}

const canRead = (file) =>
  file
    .slice(0, 1)
    .arrayBuffer()
    .then(
      () => true,
      () => false,
    );
