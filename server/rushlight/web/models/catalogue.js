// The dialog that lists the chat models on offer, and those for documents that are missing.

import { byId, el } from "../shared/dom.js";
import { bytes, dotted } from "../shared/format.js";
import { doesNotFit, fitBadge, isExperimental, licenceName } from "./plan.js";

/** `references` are the models that the operator offers besides the presets. */
export async function openCatalogue(api, { references = [], reranker, extractor }, isDownloading, onChoose) {
  const [dialog, list] = [byId("catalogue"), byId("plans")];
  list.replaceChildren(el("li", { class: "hint" }, "Looking…"));
  dialog.showModal();

  function choose(plan) {
    dialog.close();
    onChoose(plan.model);
  }

  let suits;
  // A reference's plan needs the hub, and one that fails must not hide the others.
  const results = await Promise.allSettled([
    ...references.map(async (model) => [await api.post("provision/plan", { model })]),
    api.get("provision").then((presets) => {
      suits = presets.suggested;
      return presets.data;
    }),
  ]);
  const plans = new Map(results.flatMap((result) => result.value ?? []).map((plan) => [plan.model, plan]));
  // `serve MODEL` puts its model last among the references.
  const suggestion = results[references.length - 1]?.value?.[0].model ?? suits;
  const refusal = [...plans.values()].find((plan) => plan.refusal)?.refusal;
  const offers = [...plans.values()].filter((plan) => plan.kind === "chat");
  for (const extra of [reranker, extractor]) {
    if (plans.get(extra)?.provisioned === false) offers.push(plans.get(extra));
  }
  list.replaceChildren(
    ...(refusal
      ? [
          el(
            "li",
            { class: "caveat" },
            refusal.replace(/^.* was not downloaded/, "Nothing can be downloaded"),
          ),
        ]
      : []),
    ...results
      .filter((result) => result.reason)
      .map(({ reason }) => el("li", { class: "problem" }, reason.message)),
    ...offers.map((plan) => card(plan, suggestion, isDownloading(plan.model), choose)),
  );
}

function card(plan, suggestion, downloading, choose) {
  const suggested = plan.model === suggestion && !plan.provisioned && !doesNotFit(plan.memory);
  const action = plan.provisioned ? "Use" : "Get";
  const facts = dotted(
    plan.provisioned ? "Installed" : `${bytes(plan.download_bytes)} download`,
    plan.memory && `${bytes(plan.memory.required_bytes)} memory`,
    `Licence ${licenceName(plan.license)}`,
  );
  const summary = el(
    "div",
    {},
    el("strong", {}, plan.model),
    plan.memory ? fitBadge(plan.memory) : el("span", { class: "badge neutral" }, "For documents"),
    suggested && el("span", { class: "badge accent" }, "Suggested"),
    isExperimental(plan) && el("span", { class: "badge caution" }, "Experimental"),
    plan.run_with_real_weights === false && el("span", { class: "badge caution" }, "Untried"),
    plan.good_for && el("p", {}, plan.good_for),
    el("p", { class: "hint" }, facts),
  );
  const button = {
    class: suggested && "primary",
    "aria-label": `${action} ${plan.model}`,
    click: () => choose(plan),
  };
  const obstacle = downloading ? "Downloading" : plan.refusal && "Cannot be downloaded";
  const control = obstacle ? el("span", { class: "badge neutral" }, obstacle) : el("button", button, action);
  return el("li", { class: "row card" }, summary, control);
}
