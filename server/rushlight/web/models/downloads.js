// Takes a model from its plan, through consent, to a job with a progress bar.
// What is shown follows from the server's list of jobs, so a lost connection or a reload changes nothing.

import { byId, el, say, setChildren } from "../shared/dom.js";
import { bytes } from "../shared/format.js";
import { toastFailure } from "../shared/messages.js";
import { remembered } from "../shared/remembered.js";
import { askConsent } from "./consent.js";

const POLL_MILLISECONDS = 400;
const STAGES = { downloading: "Downloading", verifying: "Checking", converting: "Preparing" };
const FORGOTTEN = "The server was restarted during the download. What had arrived is kept.";

/** `onInstalled()` must bring `isInstalled(model)` up to date. `extras()` are offered with an embedder. */
export function createDownloads(api, { isInstalled, onInstalled, extras }) {
  const dismissed = remembered("dismissed-jobs", [], { lasting: true });
  const wanted = new Map(); // by model: its `outcome`, how to `settle` that, its `job` and its `problem`
  const bars = new Map();
  let jobs = new Map(); // by model: the latest
  let timer = null;

  const isRunning = (model) => jobs.get(model)?.status in STAGES;

  /** Resolves to whether the model is here in the end. After a failure, that is up to the user. */
  function provide(model) {
    if (isInstalled(model)) return Promise.resolve(true);
    const isUnderWay = wanted.has(model) && !wanted.get(model).problem;
    if (!wanted.has(model)) {
      const wish = {};
      wish.outcome = new Promise((resolve) => (wish.settle = resolve)).finally(() => {
        wanted.delete(model);
        render();
      });
      wanted.set(model, wish);
    }
    if (!isUnderWay) start(model, wanted.get(model));
    return wanted.get(model).outcome;
  }

  async function start(model, wish) {
    Object.assign(wish, { job: isRunning(model) ? jobs.get(model).id : null, problem: null });
    render();
    if (wish.job) return;
    try {
      const plan = await api.post("provision/plan", { model });
      if (plan.provisioned) return wish.settle(true);
      const withIt = plan.kind === "embedder" ? await extraPlans() : [];
      if (!(await askConsent(plan, withIt))) return wish.settle(false);
      wish.job = await startJob(plan);
      for (const extra of withIt) await startJob(extra).catch(toastFailure);
    } catch (error) {
      wish.problem = error.message;
    }
    await poll();
  }

  /** Answers work without them, so nothing that goes wrong with one holds up the embedder. */
  async function extraPlans() {
    const asked = extras().map((model) => api.post("provision/plan", { model }).catch(() => null));
    return (await Promise.all(asked)).filter((plan) => plan && !plan.provisioned && !plan.refusal);
  }

  /** The first frame names the job. From there it is watched like one that was found after a reload. */
  async function startJob({ model, consent_token }) {
    const frames = api.stream("provision", { model, consent_token });
    const { value: job } = await frames.next();
    await frames.return();
    return job.id;
  }

  const poll = () => refresh().catch(render); // The page says elsewhere that the server is out of reach.

  async function refresh() {
    clearTimeout(timer);
    const awaited = [...wanted].filter(([, wish]) => wish.job && !wish.problem);
    const { data } = await api.get("provision/jobs");
    const wasRunning = [...jobs.keys()].filter(isRunning);
    jobs = new Map(data.map((job) => [job.model, job]));
    const find = (id) => data.find((job) => job.id === id);
    const hasEnded = ([, wish]) => !(find(wish.job)?.status in STAGES);
    if (awaited.some(hasEnded) || !wasRunning.every(isRunning)) await onInstalled();
    for (const [model, wish] of awaited.filter(hasEnded)) {
      const job = find(wish.job);
      if (job?.status === "cancelled") wish.settle(false);
      else if (job?.status === "completed" || isInstalled(model)) wish.settle(true);
      else if (wish.job) wish.problem = job?.error.message ?? FORGOTTEN;
    }
    clearTimeout(timer);
    if ([...jobs.keys()].some(isRunning)) timer = setTimeout(poll, POLL_MILLISECONDS);
    render();
  }

  function dismiss(model) {
    if (jobs.has(model)) dismissed.set([...dismissed.get().slice(-20), jobs.get(model).id]);
    wanted.get(model)?.settle(false);
    render();
  }

  function problemOf(model) {
    if (wanted.has(model)) return wanted.get(model).problem;
    const job = jobs.get(model);
    return !isInstalled(model) && !dismissed.get().includes(job.id) && job.error?.message;
  }

  function notice(model) {
    if (isRunning(model)) {
      const cancel = () => api.delete(`provision/jobs/${jobs.get(model).id}`).then(poll, toastFailure);
      if (!bars.has(model)) bars.set(model, progressRow(model, cancel));
      return bars.get(model)(jobs.get(model));
    }
    return (
      problemOf(model) &&
      el(
        "div",
        { class: "problem row", role: "alert", "data-id": model },
        el("span", {}, el("strong", {}, `${model} is not installed. `), problemOf(model)),
        el("button", { click: () => provide(model) }, "Try again"),
        el("button", { class: "quiet", click: () => dismiss(model) }, "Dismiss"),
      )
    );
  }

  function render() {
    const models = new Set([...jobs.keys(), ...wanted.keys()]);
    setChildren(byId("downloads"), [...models].map(notice).filter(Boolean));
  }

  return { provide, refresh, isRunning, isAnyRunning: () => [...jobs.keys()].some(isRunning) };
}

function progressRow(model, cancel) {
  const label = el("strong", { role: "status" });
  const amount = el("span", { class: "hint" });
  const bar = el("progress", { "aria-label": model });
  const button = el("button", { class: "quiet", click: cancel }, "Cancel");
  const node = el("div", { class: "work" }, label, amount, button, bar);
  return ({ status, completed_bytes: done, total_bytes: total }) => {
    say(label, `${STAGES[status]} ${model}`);
    amount.textContent = status === "downloading" ? `${bytes(done)} of ${bytes(total)}` : "";
    if (done && total) bar.value = done / total;
    else bar.removeAttribute("value");
    return node;
  };
}
