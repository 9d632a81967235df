// Walks what was offered a level at a time, and has the server apply the rules of a followed folder.
// So a folder that is left out, such as node_modules, is never entered.

import { lastPart } from "../shared/format.js";

const IGNORE_FILE = ".rushlightignore";
const PATHS_A_CALL = 5000;
const UNREADABLE = "The browser could not read it.";

/** Gives the `files` to send. `leftOut` and `refused` have a path and a `reason`. */
export async function screenOffers(api, offers, named) {
  const found = { files: [], leftOut: [], refused: [] };
  const ignoreFiles = Object.create(null);
  for (let level = offers; level.length;) {
    for (const { path, file } of level)
      if (file && lastPart(path) === IGNORE_FILE)
        ignoreFiles[path.slice(0, -IGNORE_FILE.length).slice(0, -1)] = await file.text();
    const below = [];
    for (let start = 0; start < level.length; start += PATHS_A_CALL) {
      const some = level.slice(start, start + PATHS_A_CALL);
      const entries = some.map(({ path, file }) => ({ path, bytes: file?.size ?? 0 }));
      const verdicts = await api.post("files/screen", { entries, ignore_files: ignoreFiles, named });
      const [leftOut, refused] = [verdicts.left_out, verdicts.refused].map(
        (each) => new Map(Object.entries(each)),
      );
      for (const offer of some) {
        const { path, file, children } = offer;
        if (leftOut.has(path)) found.leftOut.push({ path, reason: leftOut.get(path) });
        else if (children) below.push(await children().catch(() => [{ path }]));
        else if (refused.has(path) || !file)
          found.refused.push({ path, reason: refused.get(path) ?? UNREADABLE });
        else found.files.push(offer);
      }
    }
    level = below.flat();
  }
  return found;
}
