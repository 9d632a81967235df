// Which model answers: the list of those that are here, and warming up the one that is chosen.

import { byId, say, setOptions } from "../shared/dom.js";
import { counted } from "../shared/format.js";
import { remembered } from "../shared/remembered.js";
import { doesNotFit } from "./plan.js";

export function createModels(api, isUpstream, onChange) {
  const select = byId("model");
  let models = [];
  const preferred = remembered("model", null, { lasting: true });
  let chosen = preferred.get();
  let problem = "";
  let loading = null;

  const current = () => models.find((model) => model.id === chosen);

  const misfit = () => (doesNotFit(current()?.fit) ? current().fit.sentence : "");

  async function refresh() {
    try {
      const { data } = await api.get("models");
      const writers = data.filter(({ kind }) => !["embedder", "reranker", "extractor"].includes(kind));
      models = writers.filter(({ id, root, store }) => !store && (isUpstream() || root === id));
      const usable = models.find((model) => model.loaded) ?? models.find((model) => !doesNotFit(model.fit));
      if (!current()) chosen = (usable ?? models[0])?.id ?? null;
      problem = "";
    } catch (error) {
      if (!["unreachable", "silent"].includes(error.code)) problem = error.message;
    }
    render();
  }

  async function choose(id) {
    preferred.set((chosen = id));
    if (isUpstream()) return render();
    loading = id;
    render();
    const failure = await api.post("models/load", { model: id }).then(
      () => null,
      (error) => error,
    );
    if (loading === id) loading = null;
    await refresh();
    if (failure && chosen === id && !doesNotFit(current()?.fit)) problem = failure.message;
    render();
  }

  function render() {
    select.hidden = !models.length;
    setOptions(
      select,
      models.map(({ id }) => [id, id]),
      chosen,
    );
    say(byId("model-note"), describe(current(), isUpstream(), loading === chosen));
    say(byId("model-problem"), problem || misfit());
    onChange();
  }

  select.addEventListener("change", () => choose(select.value));
  return {
    refresh,
    current: () => current()?.id,
    misfit,
    /** Chooses a model that may have been installed since the last listing. */
    async adopt(id) {
      await refresh();
      if (models.some((model) => model.id === id)) choose(id);
    },
  };
}

function describe(model, upstream, loading) {
  if (!model) return "No model yet";
  if (upstream) return "Answered by the upstream server";
  if (loading) return "Loading…";
  if (doesNotFit(model.fit)) return "Does not fit";
  return model.loaded
    ? `Loaded, with room for ${counted(model.context_tokens, "token")}`
    : "Loads when you ask";
}
