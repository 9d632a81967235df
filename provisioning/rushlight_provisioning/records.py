"""The frozen records that describe a model, its plan and its progress."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from rushlight_provisioning.sampling import usable_defaults

Precision = Literal["int8", "int4", "fp16", "fp32"]
Pooling = Literal["mean", "cls", "max"]
Stage = Literal["downloading", "verifying", "converting"]


@dataclass(frozen=True)
class Geometry:
    """What sizes a model's KV cache."""

    kv_layers: int
    kv_heads: int
    head_size: int
    vocab: int
    context: int
    kv_element_bytes: int
    recurrent_state_bytes: int = 0


@dataclass(frozen=True)
class Size:
    """What a chat model takes once it is loaded."""

    weights_bytes: int
    geometry: Geometry
    fused_bytes: int | None = None
    built_for_cpu: bool = False


@dataclass(frozen=True)
class License:
    """`spdx` is "NOASSERTION" where the licence is unknown."""

    spdx: str = "NOASSERTION"
    url: str | None = None


@dataclass(frozen=True)
class Source:
    repo: str
    revision: str


@dataclass(frozen=True)
class MeasuredPeak:
    """Peak memory that somebody else measured, and `on` what device."""

    bytes: int
    on: str


@dataclass(frozen=True)
class EncoderFacts:
    """How an encoder is run. `window` is the most tokens in one pass.

    Only a preset gives `languages`, as ISO 639-1 codes, and `cosines`: the usual one between a query and an
    unrelated passage, the usual one with its answer, and the least that counts as a match.
    """

    dimensions: int
    window: int
    tokenizer_bytes: int  # in memory
    pass_bytes: int  # of scratch memory, for a full window
    pooling: Pooling = "mean"
    query_prefix: str = ""
    passage_prefix: str = ""
    graph: str = "model.onnx"
    languages: tuple[str, ...] = ()
    cosines: tuple[float, float, float] | None = None


@dataclass(frozen=True)
class ModelFacts:
    """What is known of a model before it is downloaded.

    `weights_bytes` is the size as loaded: a close estimate until the model is installed.
    `fused_bytes` is the same on Rushlight's own kernels, where that is known.
    `built_for_cpu` marks a bundle that was published with fp32 attention.
    `digest` is of the files that an encoder was converted from: with another, its vectors mean other things.
    """

    id: str
    kind: Literal["chat", "embedder", "reranker", "extractor"]
    weights_bytes: int
    license: License = License()
    source: Source | None = None
    precision: Precision | None = None
    geometry: Geometry | None = None
    default_context: int | None = None
    defaults: Mapping[str, float] = field(default_factory=dict)
    stop: tuple[str, ...] = ()
    measured_peak: MeasuredPeak | None = None
    maturity: str | None = None
    fused_bytes: int | None = field(default=None, compare=False)  # Learning it makes no other model.
    encoder: EncoderFacts | None = None
    built_for_cpu: bool = False
    digest: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "defaults", usable_defaults(self.defaults))

    @property
    def can_be_fused(self) -> bool:
        return self.kind == "chat" and self.precision in ("int8", "int4")


@dataclass(frozen=True)
class InstalledModel:
    """A model that is ready to load.

    A chat model's `folder` is a GenAI bundle with its tokenizer files. `graph`, if any, is an edited
    graph to load in place of the bundle's own. `created` is in seconds since the epoch.
    """

    facts: ModelFacts
    folder: Path
    graph: Path | None
    created: int


@dataclass(frozen=True)
class RemoteFile:
    """A file in a repository. The hub lists small files by git blob id only, so one digest is set."""

    path: str
    bytes: int
    sha256: str | None = None
    git_blob_id: str | None = None


@dataclass(frozen=True)
class Advice:
    """What helps a user to choose a preset. Only those with a `rank` are suggested, the lowest first."""

    good_for: str
    run_with_real_weights: bool = True
    rank: int | None = None


@dataclass(frozen=True)
class Plan:
    """What provisioning a model would fetch and use. `download_bytes` is what is still to fetch."""

    facts: ModelFacts
    provisioned: bool
    download_bytes: int
    total_bytes: int
    installed_bytes: int
    free_disk_bytes: int | None
    files: tuple[RemoteFile, ...]
    consent_token: str
    advice: Advice | None = None

    @property
    def model(self) -> str:
        return self.facts.id

    @property
    def needs_consent(self) -> bool:
        """False for a provisioned model and for a local folder, which download nothing."""
        return not self.provisioned and bool(self.files)


@dataclass(frozen=True)
class Progress:
    """How far one stage has come. Each stage counts from 0 to `total_bytes`."""

    stage: Stage
    completed_bytes: int
    total_bytes: int
