"""`rushlight models`"""

from collections.abc import Sequence

from rushlight.cli.options import Config
from rushlight.configuration import load_settings
from rushlight_provisioning import ModelFacts, Plan, Provisioner

_HEADINGS = ("STATE", "DOWNLOAD", "LICENCE")


def models(config: Config = None) -> None:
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

    chat = [("CHAT MODEL", *_HEADINGS, "FITS IN MEMORY")]
    encoders = [("FOR DOCUMENTS", *_HEADINGS, "KIND")]
    for facts in (*(plan.facts for plan in presets.values()), *others):
        plan = presets.get(facts.id)
        state = (_state(plan), size(plan.total_bytes)) if plan else ("installed", "-")
        last = describe_fit(planner.decide(facts)) if facts.kind == "chat" else facts.kind
        (chat if facts.kind == "chat" else encoders).append(
            (facts.id, *state, licence_name(facts.license), last)
        )
    for rows in (chat, encoders):
        # Padded by hand, since a table that fits the terminal would cut the ids that people need to copy.
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(map(str.ljust, row, widths)).rstrip())
            if (plan := presets.get(row[0])) and plan.advice:
                untried = "" if plan.advice.run_with_real_weights else " Never run with its real weights."
                print(f"    {plan.advice.good_for}.{untried}")
        print()
    fitting = fitting_by_rank(presets.values(), planner.decide)
    print(_suggestion(fitting, suggest(fitting, settings.engine.threads or default_threads())))
    print("`rushlight pull MODEL` shows a model's plan, and asks before it downloads.")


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
