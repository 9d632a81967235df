"""Shows a plan, asks, and provisions with a progress bar. Every command that downloads comes here."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bars

from rushlight.cli.wording import describe_plan, size
from rushlight.device.planner import MemoryPlanner
from rushlight.errors import RushlightError
from rushlight_provisioning import Plan, Progress, Provisioner, ProvisioningError


def provision_with_consent(
    models: Sequence[str],
    provisioner: Provisioner,
    planner: MemoryPlanner,
    *,
    yes: bool,
    out: TextIO,
    extras: Sequence[str | None] = (),
) -> bool:
    """Provisions those of `models` that are not here yet, after one question for them all.

    Returns False, having shown the plans, if consent is needed and there is no terminal to ask at.
    An answer of no raises `consent_required`.

    `extras` improve answers, which work without them. They join a question that is asked anyway, or `yes`,
    and a failure to get one stops nothing.
    """
    plans = {plan.model: plan for plan in map(provisioner.plan, models) if not plan.provisioned}.values()
    wished = _plans_of_extras(extras, provisioner)
    if not (yes or any(plan.needs_consent for plan in plans)):
        for plan in wished:
            print(f"For better answers, run: rushlight pull {plan.model}", file=sys.stderr, flush=True)
        wished = []
    for plan in [*plans, *wished]:
        print(describe_plan(plan, planner), end="\n\n", file=out, flush=True)

    if not yes and any(plan.needs_consent for plan in plans):
        if not (sys.stdin and sys.stdin.isatty()):
            return False
        for plan in plans:
            provisioner.check(plan.model, plan.consent_token)  # Nobody should agree only to be refused.
        _ask(sum(plan.download_bytes for plan in [*plans, *wished]))

    for plan in plans:
        _provision(plan, provisioner)
    for plan in wished:
        with _doing_without(plan.model):
            _provision(plan, provisioner)
    return True


def _plans_of_extras(extras: Sequence[str | None], provisioner: Provisioner) -> list[Plan]:
    plans = []
    for name in filter(None, extras):
        with _doing_without(name):
            plans.append(provisioner.plan(name))
    return [plan for plan in plans if not plan.provisioned]


@contextmanager
def _doing_without(name: str) -> Iterator[None]:
    try:
        yield
    except ProvisioningError as error:
        print(f"Going on without {name}. {error.message}", file=sys.stderr, flush=True)


def _ask(download_bytes: int) -> None:
    question = f"Download {size(download_bytes)}?" if download_bytes else "Finish installing?"
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise RushlightError("consent_required", "Nothing was downloaded.")


def _provision(plan: Plan, provisioner: Provisioner) -> None:
    console = Console(stderr=True)
    bars = Bars(
        TextColumn("{task.description:<11}"),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[amount]}"),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        disable=not console.is_interactive,
    )
    tasks: dict[str, TaskID] = {}

    def show(now: Progress) -> None:
        stage = now.stage.capitalize()
        if stage not in tasks:
            # Starting from what is already here keeps a resumed download's estimate honest.
            tasks[stage] = bars.add_task(
                stage, total=now.total_bytes, completed=now.completed_bytes, amount=""
            )
            if bars.disable:
                print(f"{stage} {plan.model}", file=sys.stderr, flush=True)
        amount = f"{size(now.completed_bytes)} of {size(now.total_bytes)}"
        bars.update(tasks[stage], completed=now.completed_bytes, amount=amount)

    try:
        with bars:
            provisioner.provision(plan.model, plan.consent_token, show)
    except KeyboardInterrupt:
        print("Stopped. What was downloaded is kept, and the same command resumes.", file=sys.stderr)
        raise
