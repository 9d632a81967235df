"""A recipe: the exact files that make a model, and what is known of it before they arrive."""

import hashlib
import json
import posixpath
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from rushlight_provisioning.convert.encoders.description import Read, describe, weights_bytes
from rushlight_provisioning.convert.errors import ConversionError
from rushlight_provisioning.convert.layout import estimate
from rushlight_provisioning.errors import ProvisioningError
from rushlight_provisioning.records import ModelFacts, RemoteFile
from rushlight_provisioning.references import DEFAULT_PRECISION, Reference, is_plain_name

Form = Literal["checkpoint", "bundle", "embedder"]


@dataclass(frozen=True)
class LocalFolder:
    """A user's own folder, or GGUF file. `stamp` changes when its model files do."""

    path: Path
    stamp: str


@dataclass(frozen=True)
class Recipe:
    """Either `files` are downloaded, or `local` is read where it lies."""

    facts: ModelFacts
    form: Form
    files: tuple[RemoteFile, ...] = ()
    local: LocalFolder | None = None

    def __post_init__(self) -> None:
        for file in self.files:
            require_inside_folder(file.path)

    @property
    def total_bytes(self) -> int:
        return sum(file.bytes for file in self.files)

    @property
    def installed_bytes(self) -> int:
        """About how much the store will hold once the model is installed."""
        if self.form != "checkpoint":
            return self.total_bytes
        copied = sum(file.bytes for file in self.files if not file.path.endswith(".safetensors"))
        return self.facts.weights_bytes + (self.facts.fused_bytes or 0) + copied

    @property
    def files_digest(self) -> str:
        return _digest([astuple(file) for file in self.files])

    @property
    def consent_token(self) -> str:
        """A digest of all that the user agrees to. It is no secret: it shows that a plan is current."""
        source = self.facts.source and astuple(self.facts.source)
        return _digest([self.facts.id, source, astuple(self.facts.license), self.files_digest])

    def place(self, file: RemoteFile) -> str:
        """Where a file goes in the model's folder. The runtime wants a chat model's files side by side."""
        if self.facts.kind == "chat":
            return posixpath.basename(file.path)
        root = posixpath.commonpath([posixpath.dirname(each.path) for each in self.files])
        return file.path.removeprefix(f"{root}/")


def require_inside_folder(path: str) -> None:
    if not all(map(is_plain_name, path.split("/"))):
        raise ProvisioningError(
            "invalid_request",
            f"The model names the file {path!r}, which is not a plain name inside its folder, "
            "so it is refused.",
        )


def with_conversion(facts: ModelFacts, config: Mapping[str, Any], reference: Reference) -> ModelFacts:
    """Add what a checkpoint with this `config.json` will be once it is converted."""
    precision = reference.precision or DEFAULT_PRECISION
    with _refusals_of(reference):
        size = estimate(config, precision)
    return replace(
        facts,
        precision=precision,
        geometry=size.geometry,
        weights_bytes=size.weights_bytes,
        fused_bytes=size.fused_bytes,
    )


def with_encoder_conversion(facts: ModelFacts, read: Read, reference: Reference) -> ModelFacts:
    """Add what the encoder with these files will be once it is converted."""
    precision = reference.precision or DEFAULT_PRECISION
    with _refusals_of(reference):
        model = describe(read)
        size = weights_bytes(model, precision)
    encoder = facts.encoder or model.facts
    return replace(facts, kind=model.kind, encoder=encoder, precision=precision, weights_bytes=size)


@contextmanager
def _refusals_of(reference: Reference) -> Iterator[None]:
    try:
        yield
    except ConversionError as error:
        raise ProvisioningError(
            "invalid_request", f"{reference.name} cannot be converted: {error}"
        ) from error


def require_no_precision(reference: Reference) -> None:
    if reference.precision:
        raise ProvisioningError(
            "invalid_request",
            f"{reference.name} is not a checkpoint, so its precision is fixed. "
            f"Leave out ':{reference.precision}'.",
        )


def _digest(terms: object) -> str:
    return hashlib.sha256(json.dumps(terms).encode()).hexdigest()[:32]
