// Which model answers: the list of those that are here, and warming up the one that is chosen.

import { byId, say, setOptions } from "./dom.js";
import { counted } from "./format.js";

export function createModels(api, isUpstream, onChange) {
  const select = byId("model");
  let models = [];
  let chosen = null;
  let loading = null;

  const current = () => models.find((model) => model.id === chosen);

  async function refresh() {
    try {
      const { data } = await api.get("models");
      const writers = data.filter(({ kind }) => kind !== "embedder" && kind !== "reranker");
      models = writers.filter(({ id, root }) => isUpstream() || root === id);
      if (!current()) chosen = (models.find((model) => model.loaded) ?? models[0])?.id ?? null;
      say(byId("model-problem"));
    } catch (error) {
      say(byId("model-problem"), error.message);
    }
    render();
  }

  async function choose(id) {
    chosen = id;
    if (isUpstream()) return render();
    loading = id;
    render();
    const failure = await api.post("models/load", { model: id }).then(
      () => null,
      (error) => error,
    );
    if (loading === id) loading = null;
    await refresh();
    if (failure && chosen === id) say(byId("model-problem"), failure.message);
  }

  function render() {
    select.hidden = !models.length;
    setOptions(
      select,
      models.map(({ id }) => [id, id]),
      chosen,
    );
    say(byId("model-note"), describe(current(), isUpstream(), loading === chosen));
    say(byId("get-model"), models.length ? "Get another model" : "Get a model");
    onChange();
  }

  select.addEventListener("change", () => choose(select.value));
  return {
    refresh,
    current: () => current()?.id,
    /** Chooses a model that may have been installed since the last listing. */
    async adopt(id) {
      await refresh();
      if (models.some((model) => model.id === id)) choose(id);
    },
  };
}

function describe(model, upstream, loading) {
  if (!model) return "No model yet.";
  if (upstream) return "Answered by the upstream server.";
  if (loading) return "Loading…";
  return model.loaded
    ? `Loaded, with room for ${counted(model.context_tokens, "token")}`
    : "Loads when you ask";
}
