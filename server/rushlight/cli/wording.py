"""Plans, sizes and memory verdicts in words for the terminal."""

from rushlight.device.budget import Budget
from rushlight.device.choosing import encoder_fit_sentence, fit_sentence
from rushlight.device.planner import MemoryPlanner
from rushlight.device.workspace import encoder_bytes
from rushlight.settings import GIB, MIB
from rushlight_provisioning import License, Plan

_UNTRIED = "Rushlight has never been run with this model's real weights."


def size(count_bytes: int) -> str:
    if count_bytes >= GIB:
        return f"{count_bytes / GIB:.2f} GiB"
    return f"{count_bytes / MIB:.0f} MiB" if count_bytes >= MIB else f"{count_bytes / 1024:.0f} KiB"


def licence_name(licence: License) -> str:
    return "unknown" if licence.spdx == License().spdx else licence.spdx.replace("LicenseRef-", "")


def describe_fit(budget: Budget) -> str:
    needs = size(budget.required_bytes)
    match budget.verdict:
        case "allowed":
            return f"yes, {needs}"
        case "reduced":
            return f"at {budget.context_tokens} tokens, {needs}"
        case "insufficient_memory":
            return f"no, needs {needs}"
        case "device_too_small":
            return f"no, needs a {size(budget.floor_bytes)} device"
        case "unknown":
            return f"unknown, needs {needs}"


def describe_plan(plan: Plan, planner: MemoryPlanner) -> str:
    facts = plan.facts
    budget = planner.decide(facts) if facts.kind == "chat" else None
    free = "" if plan.free_disk_bytes is None else f"; {size(plan.free_disk_bytes)} free"
    rows = {
        "Good for": plan.advice and plan.advice.good_for,
        **_origin(plan),
        "Converts": f"to {facts.precision}" if facts.precision else None,
        "Disk": f"{size(plan.installed_bytes)} once installed{free}" if plan.installed_bytes else None,
        "Fit": fit_sentence(budget) if budget else encoder_fit_sentence(facts, planner.usable_bytes()),
        "Memory": budget.explanation if budget else facts.encoder and f"about {size(encoder_bytes(facts))}",
        "Note": facts.maturity,
        "Untried": _UNTRIED if plan.advice and not plan.advice.run_with_real_weights else None,
    }
    return "\n".join(
        [f"Plan for {plan.model}", *(f"  {name:<9} {text}" for name, text in rows.items() if text)]
    )


def _origin(plan: Plan) -> dict[str, str]:
    facts = plan.facts
    if not facts.source:
        return {"Source": "on this machine, where it is left as it is"}
    download = f"{size(plan.total_bytes)} in {len(plan.files)} files"
    if plan.download_bytes < plan.total_bytes:
        download = f"{size(plan.download_bytes)} still to fetch, of {download}"
    return {
        "Source": f"{facts.source.repo} at {facts.source.revision[:12]}",
        "Licence": licence_name(facts.license) + (f" ({facts.license.url})" if facts.license.url else ""),
        "Download": download,
    }
