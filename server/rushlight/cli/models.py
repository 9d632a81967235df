"""`rushlight models`"""

from collections.abc import Sequence
from datetime import datetime

from rushlight.cli.options import AsJson, Config
from rushlight.cli.terminal import show, show_json, show_table, table
from rushlight.configuration import load_settings
from rushlight_provisioning import ModelFacts, Plan, Provisioner

_HEADINGS = ("STATE", "DOWNLOAD", "LICENCE")


def models(as_json: AsJson = False, config: Config = None) -> None:
    """List presets and installed models: what each is good for, and which suits this machine."""
    from rushlight.cli.wording import describe_fit, licence_name, size
    from rushlight.device.choosing import fitting_by_rank, suggest
    from rushlight.device.cpu import default_threads
    from rushlight.device.device import Device
    from rushlight.device.planner import MemoryPlanner

    settings = load_settings(config)
    provisioner = Provisioner(settings.home, provider=settings.engine.provider)
    planner = MemoryPlanner(settings, Device(settings.device))
    presets = {facts.id: provisioner.plan(facts.id) for facts in provisioner.presets()}
    others = [model.facts for model in provisioner.installed() if model.facts.id not in presets]
    fitting = fitting_by_rank(presets.values(), planner.decide)
    suggested = suggest(fitting, settings.engine.threads or default_threads())
    every = [*(plan.facts for plan in presets.values()), *others]
    if as_json:
        fits = {facts.id: describe_fit(planner.decide(facts)) for facts in every if facts.kind == "chat"}
        show_json(
            [
                _described(f, presets.get(f.id)) | {"fit": fits.get(f.id), "suggested": f is suggested}
                for f in every
            ]
        )
        return

    chat = [("CHAT MODEL", *_HEADINGS, "FITS IN MEMORY")]
    encoders = [("FOR DOCUMENTS", *_HEADINGS, "KIND")]
    for facts in every:
        plan = presets.get(facts.id)
        state = (_state(plan), size(plan.total_bytes)) if plan else ("installed", "-")
        last = describe_fit(planner.decide(facts)) if facts.kind == "chat" else facts.kind
        (chat if facts.kind == "chat" else encoders).append(
            (facts.id, *state, licence_name(facts.license), last)
        )
    for rows in (chat, encoders):
        for row, line in zip(rows, table(rows), strict=True):
            show(line)
            if (plan := presets.get(row[0])) and plan.advice:
                untried = "" if plan.advice.run_with_real_weights else " Never run with its real weights."
                print(f"    {plan.advice.good_for}.{untried}")
        print()
    print(_suggestion(fitting, suggested))
    print("`rushlight pull MODEL` shows a model's plan, and asks before it downloads.")


def list_installed(as_json: AsJson = False, config: Config = None) -> None:
    """List the models that are on this machine."""
    from rushlight.cli.wording import size

    settings = load_settings(config)
    installed = Provisioner(settings.home, provider=settings.engine.provider).installed()
    if as_json:
        show_json(
            [
                {
                    "id": m.facts.id,
                    "kind": m.facts.kind,
                    "weights_bytes": m.facts.weights_bytes,
                    "created": m.created,
                }
                for m in installed
            ]
        )
        return
    rows = [
        (
            m.facts.id,
            m.facts.kind,
            size(m.facts.weights_bytes),
            f"{datetime.fromtimestamp(m.created):%Y-%m-%d}",
        )
        for m in installed
    ]
    show_table([("NAME", "KIND", "WEIGHTS", "PULLED"), *rows])


def _described(facts: ModelFacts, plan: Plan | None) -> dict[str, object]:
    advice = plan.advice if plan else None
    return {
        "id": facts.id,
        "kind": facts.kind,
        "installed": plan.provisioned if plan else True,
        "download_bytes": plan.download_bytes if plan else 0,
        "license": facts.license.spdx,
        "good_for": advice and advice.good_for,
        "run_with_real_weights": advice and advice.run_with_real_weights,
    }


def _suggestion(fitting: Sequence[ModelFacts], suggested: ModelFacts | None) -> str:
    if suggested is None:
        return "No preset is known to fit this machine now."
    better = "" if suggested is fitting[0] else f" {fitting[0].id} also fits, and answers better but slowly."
    return f"For this machine: {suggested.id}.{better}"


def _state(plan: Plan) -> str:
    if plan.provisioned:
        return "installed"
    if plan.download_bytes < plan.total_bytes:
        return f"partial {100 - 100 * plan.download_bytes / plan.total_bytes:.0f}%"
    return "experimental" if plan.facts.maturity else "available"
