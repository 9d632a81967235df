// Builds the page's parts and joins them.

import { createApi } from "./api.js";
import { openCatalogue } from "./catalogue.js";
import { createChat } from "./chat.js";
import { createDocuments } from "./documents.js";
import { byId, say } from "./dom.js";
import { createDownloads } from "./downloads.js";
import { acceptFiles } from "./dropping.js";
import { createKey } from "./key.js";
import { createModels } from "./models.js";
import { showStatus } from "./status.js";
import { createStoreClient } from "./store.js";
import { showWelcome } from "./welcome.js";

const POLL_MILLISECONDS = 4000;

async function start() {
  const api = createApi(createKey());
  let environment = null;
  let started = false;

  const models = createModels(api, () => Boolean(environment.upstream_host), render);
  const downloads = createDownloads(api, models.refresh);
  const documents = createDocuments(
    createStoreClient(api),
    () => downloads.provide(environment?.embedder),
    render,
  );
  const chat = createChat(api, {
    model: models.current,
    store: documents.store,
    needsModel: chooseModel,
    changed: ({ ended }) => (ended ? refresh({ withModels: true }) : render()),
  });

  function render() {
    const [store, upstream] = [documents.store(), environment?.upstream_host];
    const summary = store && documents.summary();
    showWelcome({ shown: started && chat.isEmpty(), model: models.current(), documents: summary, upstream });
    byId("send").disabled = !started;
    byId("grounding").hidden = !store;
    byId("get-model").hidden = Boolean(upstream);
  }

  function chooseModel() {
    if (environment?.upstream_host) return refresh({ withModels: true }).then(() => showSetup(true));
    const onChoose = async (model) => (await downloads.provide(model)) && models.adopt(model);
    return openCatalogue(api, environment?.references ?? [], onChoose);
  }

  /** Listing the models may call an upstream server, so that waits for a reason. */
  async function refresh({ withModels }) {
    const wasUnreachable = !byId("unreachable").hidden;
    try {
      const report = await api.get("diagnostics");
      const installedChanged =
        `${report.environment.installed_models}` !== `${environment?.installed_models}`;
      environment = report.environment;
      showStatus(report);
      const listModels = withModels || wasUnreachable || installedChanged;
      await Promise.all([downloads.refresh(), documents.refresh(), listModels && models.refresh()]);
      say(byId("unreachable"));
      started = true;
    } catch (error) {
      say(byId("unreachable"), `${error.message} This page keeps trying.`);
    }
    render();
  }

  function addFiles(files) {
    documents.add(files);
    showSetup(true);
  }

  acceptFiles(addFiles, documents.report);
  onClick("#get-model, #step-model button", chooseModel);
  onClick("#step-documents button", () => byId("file-input").click());
  onClick("#toggle-setup", () => showSetup(!document.body.classList.contains("in-setup")));
  onClick("#new-chat", () => {
    showSetup(false);
    chat.clear();
  });
  document.addEventListener("visibilitychange", () => document.hidden || refresh({ withModels: true }));
  window.addEventListener("online", () => refresh({ withModels: true }));

  for (;;) {
    if (!document.hidden) await refresh({ withModels: false });
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  }
}

/** A narrow screen shows either the setup or the conversation. A wide one always shows both. */
function showSetup(shown) {
  document.body.classList.toggle("in-setup", shown);
  byId("toggle-setup").setAttribute("aria-expanded", shown);
  byId("toggle-setup").textContent = shown ? "Back to chat" : "Setup";
}

function onClick(selector, listener) {
  for (const node of document.querySelectorAll(selector)) node.addEventListener("click", listener);
}

start();
