"""Read a checkpoint's config.json, and refuse by name whatever the converter does not implement."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .errors import ConversionError

FAMILIES = ("llama", "qwen2", "qwen3")
ROPE_TYPES = ("default", "linear", "llama3")
# Far above any real model. They stop a damaged config.json from asking for endless time or memory.
MAX_LAYERS = 1024
MAX_HEAD_SIZE = 1024
MAX_SIZE = 1 << 21


@dataclass(frozen=True)
class Rope:
    """Rotary frequencies. The last three fields matter to the `llama3` type alone."""

    kind: str
    theta: float
    factor: float = 1.0
    low_frequency_factor: float = 1.0
    high_frequency_factor: float = 4.0
    original_context: int = 8192


@dataclass(frozen=True)
class Architecture:
    family: str
    layers: int
    hidden_size: int
    mlp_size: int
    heads: int
    kv_heads: int
    head_size: int
    vocab: int
    context: int
    norm_epsilon: float
    rope: Rope
    tied_embeddings: bool
    qkv_bias: bool
    qk_norm: bool

    @property
    def query_size(self) -> int:
        return self.heads * self.head_size

    @property
    def kv_size(self) -> int:
        return self.kv_heads * self.head_size


def read_architecture(config: Mapping[str, Any]) -> Architecture:
    family = config.get("model_type")
    if family not in FAMILIES:
        raise ConversionError(
            f"The architecture {family!r} is not implemented. The converter reads {', '.join(FAMILIES)}; "
            "for other models, use a published ONNX Runtime GenAI bundle."
        )
    _refuse_variants(config)
    hidden_size = _size(config, "hidden_size")
    heads = _size(config, "num_attention_heads")
    kv_heads = _size(config, "num_key_value_heads", default=heads)
    usual_head_size = 128 if family == "qwen3" else hidden_size // heads
    head_size = _size(config, "head_dim", default=usual_head_size, limit=MAX_HEAD_SIZE)
    if heads % kv_heads:
        raise ConversionError(
            f"config.json has {heads} attention heads, not a multiple of its {kv_heads} KV heads."
        )
    if head_size % 16:
        raise ConversionError(f"A head size of {head_size} is not implemented: it must be a multiple of 16.")
    return Architecture(
        family=family,
        layers=_size(config, "num_hidden_layers", limit=MAX_LAYERS),
        hidden_size=hidden_size,
        mlp_size=_size(config, "intermediate_size"),
        heads=heads,
        kv_heads=kv_heads,
        head_size=head_size,
        vocab=_size(config, "vocab_size"),
        context=_size(config, "max_position_embeddings"),
        norm_epsilon=_positive(config, "rms_norm_eps", default=1e-6),
        rope=_read_rope(config),
        tied_embeddings=bool(config.get("tie_word_embeddings")),
        qkv_bias=family == "qwen2",
        qk_norm=family == "qwen3",
    )


def _refuse_variants(config: Mapping[str, Any]) -> None:
    if config.get("quantization_config"):
        raise ConversionError(
            "This checkpoint is already quantised (config.json has quantization_config). "
            "Use the model's original bf16, fp16 or fp32 checkpoint."
        )
    if config.get("hidden_act", "silu") not in ("silu", "swish"):
        raise ConversionError(f"The hidden_act {config['hidden_act']!r} is not implemented, only 'silu'.")
    for option in ("attention_bias", "mlp_bias", "use_sliding_window", "rope_interleaved"):
        if config.get(option) and (option, config["model_type"]) != ("attention_bias", "qwen2"):
            raise ConversionError(f"config.json turns on {option}, which the converter does not implement.")
    layer_types = config.get("layer_types") or []
    if not isinstance(layer_types, list) or any(kind != "full_attention" for kind in layer_types):
        raise ConversionError(
            "config.json has layer_types other than 'full_attention', which are not implemented."
        )


def _read_rope(config: Mapping[str, Any]) -> Rope:
    # transformers 4 wrote rope_theta beside rope_scaling; transformers 5 puts both in rope_parameters.
    parameters = config.get("rope_scaling") or config.get("rope_parameters") or {}
    if not isinstance(parameters, Mapping):
        raise ConversionError("The RoPE settings in config.json must be an object.")
    kind = parameters.get("rope_type", parameters.get("type", "default"))
    if kind not in ROPE_TYPES:
        raise ConversionError(f"The RoPE type {kind!r} is not implemented, only {', '.join(ROPE_TYPES)}.")
    merged = {**config, **parameters}
    if _positive(merged, "partial_rotary_factor", default=1.0) != 1:
        raise ConversionError("A partial_rotary_factor other than 1 is not implemented.")
    theta = _positive(merged, "rope_theta", default=10_000.0)
    if kind == "default":
        return Rope(kind, theta)
    if kind == "linear":
        return Rope(kind, theta, _positive(merged, "factor"))
    low, high = _positive(merged, "low_freq_factor"), _positive(merged, "high_freq_factor")
    if high <= low:
        raise ConversionError("In config.json, high_freq_factor must be above low_freq_factor.")
    original_context = _size(merged, "original_max_position_embeddings")
    return Rope(kind, theta, _positive(merged, "factor"), low, high, original_context)


def _size(config: Mapping[str, Any], key: str, default: int | None = None, limit: int = MAX_SIZE) -> int:
    value = default if config.get(key) is None else config[key]
    if type(value) is not int or not 0 < value <= limit:
        raise ConversionError(
            f"In config.json, {key} must be a whole number from 1 to {limit}, not {value!r}."
        )
    return value


def _positive(config: Mapping[str, Any], key: str, default: float | None = None) -> float:
    value = default if config.get(key) is None else config[key]
    if not isinstance(value, int | float) or not 0 < value < math.inf:
        raise ConversionError(f"In config.json, {key} must be a positive number, not {value!r}.")
    return float(value)
