"""`rushlight pull`"""

import shlex
import sys
from typing import Annotated

import typer

from rushlight.cli.options import MODEL_HELP, Config, Yes
from rushlight.configuration import load_settings
from rushlight.errors import RushlightError


def pull(
    model: Annotated[str, typer.Argument(metavar="MODEL", help=MODEL_HELP)],
    yes: Yes = False,
    config: Config = None,
) -> None:
    """Show what a model takes, ask, then download and install it. An interrupted download resumes."""
    from rushlight.cli.consent import provision_with_consent
    from rushlight.device.device import Device
    from rushlight.device.downloads import build_provisioner
    from rushlight.device.planner import MemoryPlanner

    settings = load_settings(config)
    device = Device(settings.device)
    provisioner = build_provisioner(settings, device)
    model = settings.aliases.get(model, model)
    if not provision_with_consent(
        [model], provisioner, MemoryPlanner(settings, device), yes=yes, out=sys.stdout
    ):
        raise RushlightError(
            "consent_required",
            "Nothing was downloaded: there is no terminal to ask at. Add --yes to consent to this plan.",
        )
    facts = provisioner.get(model).facts
    next_step = f" Serve it with: rushlight serve {shlex.quote(facts.id)}" if facts.kind == "chat" else ""
    print(f"{facts.id} is ready.{next_step}")
