"""Parse the text that names a model, without touching the disk or the network."""

import os
import re
from collections.abc import Container
from dataclasses import dataclass
from typing import Literal, get_args

from rushlight_provisioning.errors import ProvisioningError
from rushlight_provisioning.records import Precision

DEFAULT_PRECISION: Precision = "int8"
MAX_REFERENCE_CHARACTERS = 1024
_PLAIN_NAME = re.compile(r"\w[\w.+=-]*", re.ASCII)


@dataclass(frozen=True)
class Reference:
    """`name` is a preset's id, an `hf:` reference or an absolute path, with no precision suffix."""

    kind: Literal["preset", "hub", "folder"]
    name: str
    precision: Precision | None = None

    @property
    def id(self) -> str:
        return self.name if self.precision in (None, DEFAULT_PRECISION) else f"{self.name}:{self.precision}"


@dataclass(frozen=True)
class HubLocation:
    repo: str
    folder: str
    revision: str


def parse_reference(text: str, preset_ids: Container[str]) -> Reference:
    """A preset's id wins over a folder of the same name, which `./NAME` reaches."""
    if not text or len(text) > MAX_REFERENCE_CHARACTERS:
        raise ProvisioningError(
            "model_not_found",
            f"A model's name has 1 to {MAX_REFERENCE_CHARACTERS} characters, not {len(text)}.",
        )
    name, precision = _split_precision(text)
    if name.lower() in preset_ids:
        return Reference("preset", name.lower(), precision)
    if name.startswith("hf:"):
        return Reference("hub", name.removesuffix("/"), precision)
    if name.startswith("~/"):
        name = os.path.expanduser(name)  # noqa: PTH111
    # Path.resolve would read the disk, and this text may come from a request.
    return Reference("folder", os.path.abspath(name), precision)  # noqa: PTH100


def parse_hub_location(name: str) -> HubLocation:
    path, has_revision, revision = name.removeprefix("hf:").partition("@")
    parts = path.split("/")
    if len(parts) > 2 and parts[-1].lower().endswith(".gguf"):
        raise ProvisioningError(
            "invalid_request", f"{name!r} is a GGUF file on the hub. Download it, and name that file."
        )
    revision_parts = revision.split("/") if has_revision else []
    if len(parts) < 2 or not all(map(is_plain_name, parts + revision_parts)):
        raise ProvisioningError(
            "invalid_request", f"{name!r} is not of the form hf:ORG/REPO[/FOLDER][@REVISION]."
        )
    return HubLocation("/".join(parts[:2]), "/".join(parts[2:]), revision or "main")


def is_plain_name(name: str) -> bool:
    """Whether `name` is one path segment that means the same in a URL and on every file system."""
    return _PLAIN_NAME.fullmatch(name) is not None


def _split_precision(text: str) -> tuple[str, Precision | None]:
    name, _, suffix = text.rpartition(":")
    precision: Precision
    for precision in get_args(Precision):
        if name and suffix.lower() == precision:
            return name, precision
    return text, None
