// Collects files from the file chooser, and from a drop anywhere on the page.

import { byId } from "./dom.js";

export function acceptFiles(onFiles, onError) {
  const input = byId("file-input");
  const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
  const showTarget = (shown) => document.body.classList.toggle("dropping", shown);

  byId("add-files").addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    onFiles([...input.files]);
    input.value = ""; // so that the same file can be chosen again
  });
  document.addEventListener("dragover", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    showTarget(true);
  });
  document.addEventListener("dragleave", (event) =>
    showTarget(Boolean(event.relatedTarget) && holdsFiles(event)),
  );
  document.addEventListener("drop", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault(); // The browser would leave the page to show the file.
    showTarget(false);
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    Promise.all(items.map(filesOfItem)).then((found) => onFiles(found.flat()), onError);
  });
}

function filesOfItem(item) {
  const entry = item.webkitGetAsEntry();
  return entry?.isDirectory ? filesUnder(entry) : [item.getAsFile()];
}

async function filesUnder(folder) {
  const [reader, files] = [folder.createReader(), []];
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files.flat();
    for (const entry of batch.filter(({ name }) => !name.startsWith("."))) {
      files.push(
        await (entry.isDirectory ? filesUnder(entry) : new Promise((...settle) => entry.file(...settle))),
      );
    }
  }
}
