// Which model answers: the list of those that are here, and warming up the one that is chosen.

import { byId, say, setOptions } from "./dom.js";
import { counted, dotted } from "./format.js";
import { licenceName } from "./plan.js";

export function createModels(api, onChange) {
  const select = byId("model");
  let models = [];
  let chosen = null;
  let loading = null;

  const current = () => models.find((model) => model.id === chosen);

  async function refresh() {
    try {
      models = (await api.get("models")).data.filter((model) => model.kind !== "embedder" && !isAlias(model));
      if (!current()) chosen = (models.find((model) => model.loaded) ?? models[0])?.id ?? null;
      say(byId("model-problem"));
    } catch (error) {
      say(byId("model-problem"), error.message);
    }
    render();
  }

  async function choose(id) {
    chosen = id;
    if (!isLocal(current())) return render();
    loading = id;
    render();
    const failure = await api.post("models/load", { model: id }).then(() => null, (error) => error);
    if (loading === id) loading = null;
    await refresh();
    if (failure && chosen === id) say(byId("model-problem"), failure.message);
  }

  function render() {
    select.hidden = !models.length;
    setOptions(select, models.map(({ id }) => [id, id]), chosen);
    say(byId("model-note"), describe(current(), loading === chosen));
    say(byId("get-model"), models.length ? "Get another model" : "Get a model");
    onChange();
  }

  select.addEventListener("change", () => choose(select.value));
  return {
    refresh,
    current: () => current()?.id,
    /** Chooses a model that was just installed. An embedder is not listed, and changes nothing. */
    async adopt(id) {
      await refresh();
      if (models.some((model) => model.id === id)) choose(id);
    },
  };
}

// An upstream server's models have none of our own fields.
const isLocal = (model) => model.kind === "chat";
const isAlias = (model) => isLocal(model) && model.root !== model.id;

function describe(model, loading) {
  if (!model) return "No model yet.";
  if (!isLocal(model)) return "Answered by the upstream server.";
  if (loading) return "Loading…";
  const state = model.loaded ? `Loaded, ${counted(model.context_tokens, "token")}` : "Loads when you ask";
  return dotted(state, `Licence ${licenceName(model.license)}`);
}
