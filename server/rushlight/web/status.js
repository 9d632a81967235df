// The panel of speed, memory budget and device state, drawn from the diagnostics report.

import { byId, definitions, el, say, setChildren } from "./dom.js";
import { bytes, duration, speed } from "./format.js";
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
  byId("budget").hidden = !budget.explanation;
  say(byId("budget-explanation"), budget.explanation ?? "");
}

function memory(budget) {
  const { required_bytes: required, usable_bytes: usable } = budget;
  if (usable == null) return `${bytes(required)} needed`;
  const bar = el("progress", { value: required, max: usable, "aria-label": "Memory budget" });
  return [`${bytes(required)} of ${bytes(usable)} usable`, doesNotFit(budget) ? fitBadge(budget) : bar];
}

function device(signals) {
  const thermal =
    signals.thermal !== "critical" && signals.thermal_headroom >= 1 ? "serious" : signals.thermal;
  const present = CONCERNS.filter(([name, value]) => ({ ...signals, thermal })[name] === value);
  if (present.length) return present.map(([, , tone, text]) => el("span", { class: `badge ${tone}` }, text));
  const known = signals.thermal === "nominal" || signals.memory_pressure === "normal";
  return known ? el("span", { class: "badge good" }, "Normal") : "No readings";
}
