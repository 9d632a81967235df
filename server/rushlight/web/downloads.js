// Takes a model from its plan, through consent, to a job with a progress bar.

import { askConsent } from "./consent.js";
import { byId, el, say } from "./dom.js";
import { bytes } from "./format.js";

const POLL_MILLISECONDS = 300;
const STAGES = { downloading: "Downloading", verifying: "Checking", converting: "Preparing" };

export function createDownloads(api, onInstalled) {
  const watched = new Map(); // by model: whether its job completes
  const failures = new Map(); // by model: the function that ends its notice with an outcome

  /** Resolves to whether the model is here in the end. After a failure, that is up to the user. */
  function provide(model) {
    const outcome = (watched.get(model) ?? start(model)).catch((error) => offerRetry(model, error));
    failures.get(model)?.(outcome);
    return outcome;
  }

  async function start(model) {
    const plan = await api.post("provision/plan", { model });
    if (plan.provisioned) return true;
    if (!(await askConsent(plan))) return false;
    // The first frame names the job. From there it is watched like one that was found after a reload.
    const frames = api.stream("provision", { model, consent_token: plan.consent_token });
    const { value: job } = await frames.next();
    await frames.return();
    return watch(job);
  }

  function watch(job) {
    if (!watched.has(job.model))
      watched.set(
        job.model,
        follow(job).finally(() => watched.delete(job.model)),
      );
    return watched.get(job.model);
  }

  async function follow(job) {
    const path = `provision/jobs/${job.id}`;
    // If the server cannot be told, the next poll fails too, and says why.
    const row = progressRow(job.model, () => api.delete(path).catch(() => {}));
    byId("downloads").append(row.node);
    try {
      while (job.status in STAGES) {
        row.show(job);
        await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
        job = await api.get(path);
      }
      if (job.error) throw new Error(job.error.message);
      if (job.status === "completed") await onInstalled();
      return job.status === "completed";
    } finally {
      row.node.remove();
    }
  }

  function offerRetry(model, error) {
    return new Promise((resolve) => {
      const earlier = failures.get(model);
      const notice = el(
        "div",
        { class: "problem row", role: "alert" },
        el("span", {}, el("strong", {}, `${model} is not installed. `), error.message),
        el("button", { click: () => provide(model) }, "Try again"),
        el("button", { class: "quiet", click: () => failures.get(model)(false) }, "Dismiss"),
      );
      // Several callers may have waited on one job. They share one notice, and its outcome.
      if (!earlier) byId("downloads").append(notice);
      failures.set(model, (outcome) => {
        earlier?.(outcome);
        failures.delete(model);
        notice.remove();
        resolve(outcome);
      });
    });
  }

  /** Picks up the jobs that were started before a reload, or by another client. */
  async function refresh() {
    for (const job of (await api.get("provision/jobs")).data) {
      if (!(job.status in STAGES) || watched.has(job.model)) continue;
      watch(job);
      provide(job.model);
    }
  }

  return { provide, refresh };
}

function progressRow(model, cancel) {
  const label = el("strong", { role: "status" });
  const amount = el("span", { class: "hint" });
  const bar = el("progress", { "aria-label": model });
  const button = el("button", { class: "quiet", click: cancel }, "Cancel");
  return {
    node: el("div", { class: "download" }, label, amount, button, bar),
    show({ status, completed_bytes: done, total_bytes: total }) {
      say(label, `${STAGES[status]} ${model}`);
      amount.textContent = status === "downloading" ? `${bytes(done)} of ${bytes(total)}` : "";
      if (done && total) bar.value = done / total;
      else bar.removeAttribute("value");
    },
  };
}
