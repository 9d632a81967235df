"""Reads the Dockerfile, as far as ours goes."""

import json
import shlex
from dataclasses import dataclass, field
from string import Template

from tests.deploy.programs import ROOT

_BASE_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass
class Stage:
    name: str | None
    steps: list[tuple[str, str]] = field(default_factory=list)

    def argument(self, instruction):
        return dict(self.steps)[instruction]

    def command(self, *arguments):
        return [*json.loads(self.argument("ENTRYPOINT")), *(arguments or json.loads(self.argument("CMD")))]

    def environment(self):
        variables = {"PATH": _BASE_PATH}
        for instruction, argument in self.steps:
            if instruction == "ENV":
                pairs = shlex.split(Template(argument).substitute(variables))
                variables |= dict(pair.split("=", 1) for pair in pairs)
        return variables


def read_stages():
    stages = []
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines():
        instruction, _, argument = line.partition(" ")
        if instruction == "FROM":
            stages.append(Stage(argument.partition(" AS ")[2] or None))
        elif line and not line.startswith("#"):
            stages[-1].steps.append((instruction, argument))
    return stages


def image_settings():
    return {name: value for name, value in read_stages()[-1].environment().items() if name != "PATH"}
