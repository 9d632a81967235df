"""`rushlight models`"""

from rushlight.cli.options import Config
from rushlight.configuration import load_settings
from rushlight_provisioning import Plan, Provisioner

_HEADINGS = ("MODEL", "STATE", "DOWNLOAD", "LICENCE", "FITS IN MEMORY")


def models(config: Config = None) -> None:
    """List presets and installed models: download size, licence, and whether each fits this machine."""
    from rushlight.cli.wording import describe_fit, licence_name, size
    from rushlight.device.device import Device
    from rushlight.device.planner import MemoryPlanner

    settings = load_settings(config)
    provisioner = Provisioner(settings.home, provider=settings.engine.provider)
    planner = MemoryPlanner(settings, Device(settings.device))
    presets = {facts.id: provisioner.plan(facts.id) for facts in provisioner.presets()}
    others = [model.facts for model in provisioner.installed() if model.facts.id not in presets]

    rows = [_HEADINGS]
    for facts in (*(plan.facts for plan in presets.values()), *others):
        plan = presets.get(facts.id)
        rows.append(
            (
                facts.id,
                _state(plan) if plan else "installed",
                size(plan.total_bytes) if plan else "-",
                licence_name(facts.license),
                describe_fit(planner.decide(facts)) if facts.kind == "chat" else "- (embedder)",
            )
        )
    # Padded by hand, since a table that fits the terminal would cut the ids that people need to copy.
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print("\n`rushlight pull MODEL` shows a model's plan, and asks before it downloads.")


def _state(plan: Plan) -> str:
    if plan.provisioned:
        return "installed"
    if plan.download_bytes < plan.total_bytes:
        return f"partial {100 - 100 * plan.download_bytes / plan.total_bytes:.0f}%"
    return "experimental" if plan.facts.maturity else "available"
