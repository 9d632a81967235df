// The dialog of speed, memory budget and device state, drawn from the diagnostics report.

import { byId, definitions, el, say, setChildren } from "../shared/dom.js";
import { bytes, counted, duration, speed } from "../shared/format.js";
import { doesNotFit, fitBadge } from "./plan.js";

const CONCERNS = [
  ["thermal", "fair", "neutral", "Warm"],
  ["thermal", "serious", "caution", "Hot, so slowed"],
  ["thermal", "critical", "bad", "Too hot to answer"],
  ["memory_pressure", "warning", "caution", "Memory is tight"],
  ["memory_pressure", "critical", "bad", "Out of memory"],
  ["lifecycle", "sleeping", "bad", "Sleeping"],
  ["low_power", true, "caution", "Low power"],
  ["network", "metered", "neutral", "Metered network"],
];

export function showStatus({ environment, budget, runtime }) {
  const free = environment.available_memory_bytes;
  const readings = [
    ["Speed", speed(runtime.tokens_per_second?.last) || "Not measured yet"],
    ["First token", duration(runtime.last_ttft_ms)],
    budget.verdict
      ? ["Memory", memory(budget)]
      : ["Memory", free == null ? "Unknown" : `${bytes(free)} free`],
    ["Device", device(runtime.signals ?? {})],
  ];
  setChildren(byId("readings"), definitions(readings));
  setChildren(byId("machine-state"), [device(runtime.signals ?? {})].flat().slice(0, 1));
  byId("budget").hidden = !budget.verdict;
  if (budget.verdict) showBudget(budget);
}

function showBudget(budget) {
  const { weights_bytes: model, encoder_bytes: search, reserve_bytes: margin } = budget;
  const conversation = budget.kv_bytes + budget.recurrent_state_bytes;
  const parts = [
    ["The model itself", model],
    [`A conversation of up to ${counted(budget.context_tokens, "token")}`, conversation],
    ["Room to work in", budget.required_bytes - model - conversation - search - margin],
    ["Searching documents", search],
    ["A safety margin", margin],
  ];
  say(byId("budget-heading"), `What ${budget.model} needs`);
  setChildren(
    byId("budget-parts"),
    definitions(parts.map(([name, size]) => [name, size > 0 && bytes(size)])),
  );
}

function memory(budget) {
  const { required_bytes: required, usable_bytes: usable } = budget;
  if (usable == null) return `${bytes(required)} needed`;
  const bar = el("progress", { value: required, max: usable, "aria-label": "Memory budget" });
  return [
    `${bytes(required)} of the ${bytes(usable)} that can be spared`,
    doesNotFit(budget) ? fitBadge(budget) : bar,
  ];
}

function device(signals) {
  const thermal =
    signals.thermal !== "critical" && signals.thermal_headroom >= 1 ? "serious" : signals.thermal;
  const present = CONCERNS.filter(([name, value]) => ({ ...signals, thermal })[name] === value);
  if (present.length) return present.map(([, , tone, text]) => el("span", { class: `badge ${tone}` }, text));
  const known = signals.thermal === "nominal" || signals.memory_pressure === "normal";
  return el("span", { class: `badge ${known ? "good" : "neutral"}` }, known ? "Normal" : "No readings");
}
