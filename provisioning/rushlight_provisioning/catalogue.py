"""The presets: models pinned by revision and digest, which are planned with no connection."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from rushlight_provisioning.errors import ProvisioningError
from rushlight_provisioning.recipes import (
    Form,
    Recipe,
    require_no_precision,
    with_conversion,
    with_encoder_conversion,
)
from rushlight_provisioning.records import (
    Advice,
    EncoderFacts,
    Geometry,
    License,
    MeasuredPeak,
    ModelFacts,
    RemoteFile,
    Source,
)
from rushlight_provisioning.references import Reference

BUILT_IN_CATALOGUE = Path(__file__).with_name("presets.json")


class Preset(BaseModel, frozen=True, extra="forbid"):
    """A checkpoint gives the part of its `config.json` that sizes it; a bundle gives its `geometry`."""

    id: str
    form: Form
    source: Source
    license: License
    files: tuple[RemoteFile, ...]
    config: dict[str, Any] = {}
    geometry: Geometry | None = None
    default_context: int | None = None
    defaults: dict[str, int | float] = {}
    stop: tuple[str, ...] = ()
    measured_peak: MeasuredPeak | None = None
    maturity: str | None = None
    advice: Advice | None = None
    encoder: EncoderFacts | None = None

    def recipe(self, reference: Reference) -> Recipe:
        facts = ModelFacts(
            id=reference.id,
            kind="embedder" if self.form == "embedder" else "chat",
            weights_bytes=sum(file.bytes for file in self.files if ".onnx" in file.path),
            license=self.license,
            source=self.source,
            geometry=self.geometry,
            default_context=self.default_context,
            defaults=self.defaults,
            stop=self.stop,
            measured_peak=self.measured_peak,
            maturity=self.maturity,
            encoder=self.encoder,
            built_for_cpu=bool(self.geometry and self.geometry.kv_element_bytes == 4),
        )
        if self.form == "checkpoint" and self.encoder:
            facts = with_encoder_conversion(facts, {"config.json": self.config}.get, reference)
        elif self.form == "checkpoint":
            facts = with_conversion(facts, self.config, reference)
        else:
            require_no_precision(reference)
        return Recipe(facts, self.form, self.files)


class _Catalogue(BaseModel):
    format: Literal[1]
    presets: list[Preset]


def load_catalogue(path: Path) -> dict[str, Preset]:
    try:
        catalogue = _Catalogue.model_validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        raise ProvisioningError(
            "invalid_request", f"{path} is not a catalogue of format 1: {error}"
        ) from error
    return {preset.id.lower(): preset for preset in catalogue.presets}
