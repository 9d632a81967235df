// Shows a plan and asks. Only the dialog's own button is a yes.

import { byId, definitions, el, link, say } from "../shared/dom.js";
import { bytes, dotted } from "../shared/format.js";
import { closing } from "../shared/messages.js";
import { doesNotFit, fitBadge, isExperimental, licenceName } from "./plan.js";

const READING_MILLISECONDS = 1000;
const REASONS = {
  chat: "It is installed once, and then works with no network.",
  embedder:
    "Searching your documents takes a small model of its own. It works with no network once installed.",
  reranker: "It picks the passages that answer an English question, so that more answers are right.",
  extractor: "It checks an English answer against its sources, so that fewer wrong ones are cited.",
};
const USES = { reranker: "picks better passages", extractor: "checks answers" };

/** `extras` are the plans of the models that come with it. */
export async function askConsent(plan, extras) {
  const dialog = byId("consent");
  // One question at a time, so that a click never answers a plan other than the one in view.
  while (dialog.dataset.asking) await closing(dialog);
  dialog.dataset.asking = plan.model;
  say(byId("consent-heading"), `Download ${plan.model}?`);
  say(byId("consent-reason"), REASONS[plan.kind]);
  byId("consent-terms").replaceChildren(
    ...definitions([...terms(plan), ...extras.map((extra) => ["With it", extraTerms(extra)])]),
  );
  byId("consent-warnings").replaceChildren(
    ...warnings(plan).map((text) => el("p", { class: "caveat" }, text)),
  );
  say(byId("consent-refusal"), plan.refusal?.replace("was not downloaded", "cannot be downloaded"));
  // A tap that was meant for whatever opened the dialog must not agree to it.
  const agree = Object.assign(byId("consent-agree"), { disabled: true, hidden: Boolean(plan.refusal) });
  const arming = setTimeout(() => (agree.disabled = false), READING_MILLISECONDS);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    const answer = () => {
      clearTimeout(arming);
      delete dialog.dataset.asking;
      resolve(dialog.returnValue === "agree");
    };
    dialog.addEventListener("close", answer, { once: true });
  });
}

function terms(plan) {
  const { memory, source, license } = plan;
  const resumed = plan.download_bytes < plan.total_bytes ? ` left of ${bytes(plan.total_bytes)}` : "";
  const free = plan.free_disk_bytes != null && `${bytes(plan.free_disk_bytes)} free`;
  return [
    ["Download", bytes(plan.download_bytes) + resumed],
    ["From", source && dotted(source.repo, source.revision.slice(0, 7))],
    ["Licence", link(license.url, licenceName(license))],
    ["On disk", dotted(bytes(plan.installed_bytes), free)],
    ["Memory", [`${plan.fit} `, memory && fitBadge(memory)]],
  ];
}

const extraTerms = ({ model, kind, download_bytes: size, license }) => [
  `${model}, which ${USES[kind]}: ${bytes(size)}, licence `,
  link(license.url, licenceName(license)),
];

const warnings = (plan) =>
  [
    doesNotFit(plan.memory) && "It can be downloaded, but will not answer until there is room for it.",
    plan.run_with_real_weights === false && "Rushlight has never been run with this model's real weights.",
    isExperimental(plan) && `This model is ${plan.maturity}.`,
  ].filter(Boolean);
