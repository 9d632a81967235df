// Builds the page's parts and joins them.

import { createChat } from "./chat/chat.js";
import { createHistory } from "./chat/history.js";
import { showWelcome } from "./chat/welcome.js";
import { createActivity } from "./documents/activity.js";
import { acceptFiles } from "./documents/dropping.js";
import { createStores } from "./documents/stores.js";
import { createUploads } from "./documents/uploads.js";
import { createDocumentsView } from "./documents/view.js";
import { openCatalogue } from "./models/catalogue.js";
import { createDownloads } from "./models/downloads.js";
import { createModels } from "./models/models.js";
import { showStatus } from "./models/status.js";
import { createNavigation } from "./navigation.js";
import { createApi } from "./shared/api.js";
import { byId, onClick, say } from "./shared/dom.js";
import { ignoreStrayClicks } from "./shared/double-clicks.js";
import { drawIcons } from "./shared/icons.js";
import { createKey } from "./shared/key.js";
import { createSourcePanel } from "./source/panel.js";

const POLL_MILLISECONDS = 4000;
const INDEXING_POLL_MILLISECONDS = 1000;

const api = createApi(createKey());
const offered = new Set(); // the embedders that this page has asked about by itself
let environment = null;

const isInstalled = (model) => Boolean(environment?.installed_models?.includes(model));
const models = createModels(api, () => Boolean(environment.upstream_host), render);
const downloads = createDownloads(api, {
  isInstalled,
  onInstalled: () => readServer().then(models.refresh),
  extras: () => [environment?.reranker, environment?.extractor].filter(Boolean),
});
const embedders = { standard: () => environment?.embedder, isInstalled, provide: downloads.provide };
const stores = createStores(api, embedders, () => {
  render();
  documents.refresh();
});
const uploads = createUploads(api, stores, render);
const activity = createActivity(stores, uploads);
const source = createSourcePanel(api);
const chat = createChat(api, stores, {
  model: models.current,
  needsModel: chooseModel,
  showSource: source.show,
  started: (id) => navigation.nameChat(id),
  saved: () => history.refresh(),
  ended: () => refresh({ withModels: true }),
});
const history = createHistory(api, chat, {
  onDeleted: (id) => id === chat.shown().id && navigation.newChat(),
  onListed: () => navigation.showTitle(),
});
const documents = createDocumentsView(api, stores, {
  ask: (about) => navigation.newChat(about),
  showFile: source.show,
  removed: source.close,
});
const navigation = createNavigation({ chat, history, documents, source });

function render() {
  if (!environment) return;
  const upstream = environment.upstream_host;
  showWelcome({
    model: models.current(),
    misfit: models.misfit(),
    isDownloading: downloads.isAnyRunning(),
    documents: stores.summary(),
    hasText: stores.hasText() && !stores.awaitedEmbedder(),
    upstream,
  });
  byId("get-model").hidden = Boolean(upstream);
  say(byId("documents-note"), stores.summary());
  byId("no-reranker").hidden = !lacksOnly(environment.reranker);
  byId("no-extractor").hidden = !lacksOnly(environment.extractor);
  chat.composer.render();
  activity.render({ isDownloading: downloads.isRunning });
}

function lacksOnly(extra) {
  const isMissing = extra && !isInstalled(extra) && !downloads.isRunning(extra);
  return isMissing && stores.hasText() && !stores.awaitedEmbedder();
}

function chooseModel() {
  if (environment?.upstream_host) return refresh({ withModels: true });
  const onChoose = async (model) => (await downloads.provide(model)) && models.adopt(model);
  return openCatalogue(api, environment ?? {}, downloads.isRunning, onChoose);
}

async function readServer() {
  const report = await api.get("diagnostics", { prompt: true });
  environment = report.environment;
  showStatus(report);
}

/** Listing the models may call an upstream server, so that waits for a reason. */
async function refresh({ withModels }) {
  const [wasUnreachable, installed] = [!byId("unreachable").hidden, `${environment?.installed_models}`];
  try {
    await readServer();
  } catch (error) {
    return say(byId("unreachable"), `${error.message} This page keeps trying.`);
  }
  say(byId("unreachable"));
  chat.saveAgain();
  const listModels =
    withModels || wasUnreachable || models.misfit() || installed !== `${environment.installed_models}`;
  // Not awaited, so that a server which freezes just now is still noticed by the next round.
  Promise.allSettled([
    downloads.refresh(),
    stores.refresh(),
    history.refresh(),
    listModels && models.refresh(),
  ]).then(() => {
    byId("send").disabled = false;
    document.body.classList.remove("starting");
    render();
    offerEmbedder();
  });
}

/** The files of `serve --docs` may have been waiting for this since the server started. */
function offerEmbedder() {
  const embedder = stores.awaitedEmbedder();
  if (!embedder || offered.has(embedder)) return;
  offered.add(embedder);
  stores.provideEmbedder();
}

async function keepPolling(milliseconds, poll) {
  for (;;) {
    if (!document.hidden) await poll();
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
  }
}

drawIcons();
ignoreStrayClicks();
acceptFiles((offers) => uploads.add(offers, { store: stores.current(), folder: documents.folder() }));
onClick("get-model", chooseModel);
onClick("choose-model", chooseModel);
onClick("get-reranker", () => downloads.provide(environment.reranker));
onClick("get-extractor", () => downloads.provide(environment.extractor));
onClick("open-machine", () => byId("machine").showModal());
document.addEventListener("visibilitychange", () => {
  if (document.hidden) return;
  refresh({ withModels: true });
  navigation.reloadChat();
});
window.addEventListener("online", () => refresh({ withModels: true }));
navigation.follow();
keepPolling(POLL_MILLISECONDS, () => refresh({ withModels: false }));
keepPolling(INDEXING_POLL_MILLISECONDS, () => {
  const isIndexing = stores.current()?.status === "in_progress" && !stores.awaitedEmbedder();
  return (isIndexing || uploads.progress()) && stores.refresh();
});
