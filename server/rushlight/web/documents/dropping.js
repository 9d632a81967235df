// Takes files from the choosers, and from a drop anywhere on the page, as a list of what was offered.
// An offer has a `path`, and either a `file` or a function that gives its `children`.

import { byId, onClick } from "../shared/dom.js";

export function acceptFiles(onOffer) {
  const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
  const showTarget = (shown) => document.body.classList.toggle("dropping", shown);

  for (const input of [byId("file-input"), byId("folder-input")]) {
    input.addEventListener("change", () => {
      onOffer([...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
      input.value = ""; // so that the same file can be chosen again
    });
  }
  for (const id of ["add-files", "attach", "first-files", "empty-files"])
    onClick(id, () => byId("file-input").click());
  onClick("add-folder", () => byId("folder-input").click());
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
    onOffer([...event.dataTransfer.items].filter((item) => item.kind === "file").map(offerOfItem));
  });
}

function offerOfItem(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  return entry?.isDirectory ? offerOfFolder(entry, entry.name) : { path: file.name, file };
}

const offerOfFolder = (folder, path) => ({ path: `${path}/`, children: () => childrenOf(folder, path) });

async function childrenOf(folder, above) {
  const [reader, offers] = [folder.createReader(), []];
  for (;;) {
    const batch = await new Promise((...settle) => reader.readEntries(...settle));
    if (!batch.length) return Promise.all(offers);
    for (const entry of batch) {
      const path = `${above}/${entry.name}`;
      const asFile = () =>
        new Promise((...settle) => entry.file(...settle)).then(
          (file) => ({ path, file }),
          () => ({ path }),
        );
      offers.push(entry.isDirectory ? offerOfFolder(entry, path) : asFile());
    }
  }
}
