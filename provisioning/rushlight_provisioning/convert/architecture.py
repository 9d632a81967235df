"""Read a model's configuration by its family's description, and refuse by name what is not implemented."""

import math
from dataclasses import dataclass

from .config import Config, positive, size
from .errors import ConversionError
from .families import FAMILIES, Family

ROPE_TYPES = ("default", "linear", "llama3")
EXPERT_COUNTS = ("num_local_experts", "num_experts", "n_routed_experts")
MAX_LAYERS = 1024
MAX_HEAD_SIZE = 1024


@dataclass(frozen=True)
class Gains:
    """Factors that go into the weights as they are read, after which every family computes as Llama does."""

    query: float = 1.0
    update: float = 1.0  # of the output and down projections
    final_norm: float = 1.0


@dataclass(frozen=True)
class Architecture:
    family: Family
    layers: int
    hidden_size: int
    mlp_size: int
    heads: int
    kv_heads: int
    head_size: int
    vocab: int
    context: int
    norm_epsilon: float
    rope_frequencies: tuple[float, ...]  # radians a position, for each pair of a head's two halves
    layers_without_rope: frozenset[int]
    tied_embeddings: bool
    gains: Gains

    @property
    def query_size(self) -> int:
        return self.heads * self.head_size

    @property
    def kv_size(self) -> int:
        return self.kv_heads * self.head_size

    def uses_rope(self, layer: int) -> bool:
        return layer not in self.layers_without_rope


def read_architecture(config: Config) -> Architecture:
    """`config` is in the words of config.json."""
    family = next((family for family in FAMILIES if family.model_type == config.get("model_type")), None)
    if family:
        config = {**family.defaults, **config}
    _refuse_other_designs(config)
    if family is None:
        raise ConversionError(
            f"The architecture {config.get('model_type')!r} is not implemented. The converter reads "
            f"{', '.join(family.model_type for family in FAMILIES)}; "
            "for other models, use a published ONNX Runtime GenAI bundle."
        )
    _refuse_variants(config, family)
    layers = size(config, "num_hidden_layers", limit=MAX_LAYERS)
    hidden_size = size(config, "hidden_size")
    heads = size(config, "num_attention_heads")
    kv_heads = size(config, "num_key_value_heads", default=heads)
    head_size = size(config, "head_dim", default=hidden_size // heads, limit=MAX_HEAD_SIZE)
    if heads % kv_heads:
        raise ConversionError(
            f"The model has {heads} attention heads, not a multiple of its {kv_heads} KV heads."
        )
    if head_size % 16:
        raise ConversionError(f"A head size of {head_size} is not implemented: it must be a multiple of 16.")
    epsilon, gains = positive(config, "rms_norm_eps", default=1e-6), Gains()
    if family.multipliers:
        epsilon, gains = _fold_multipliers(config, head_size, epsilon)
    return Architecture(
        family=family,
        layers=layers,
        hidden_size=hidden_size,
        mlp_size=size(config, family.mlp_size_key),
        heads=heads,
        kv_heads=kv_heads,
        head_size=head_size,
        vocab=size(config, "vocab_size"),
        context=size(config, "max_position_embeddings"),
        norm_epsilon=epsilon,
        rope_frequencies=_rope_frequencies(config, head_size),
        layers_without_rope=frozenset(family.layers_without_rope(config, layers)),
        tied_embeddings=bool(config.get("tie_word_embeddings")),
        gains=gains,
    )


def _refuse_other_designs(config: Config) -> None:
    kinds = str([config.get(key) for key in ("model_type", "layer_types", "layers_block_type")])
    experts = next((config[key] for key in EXPERT_COUNTS if config.get(key)), None)
    designs = [f"is a mixture of {experts} experts"] if experts else []
    if "mamba" in kinds or ("mamba_d_state" in config and "linear_attention" in kinds):
        designs.append("has Mamba layers")
    if designs:
        raise ConversionError(
            f"This model {' and '.join(designs)}, which the converter does not implement. "
            "Choose a dense model whose layers are all attention."
        )


def _refuse_variants(config: Config, family: Family) -> None:
    if config.get("quantization_config"):
        raise ConversionError(
            "This checkpoint is already quantised (config.json has quantization_config). "
            "Use the model's original bf16, fp16 or fp32 checkpoint."
        )
    for key, known in (("hidden_act", ("silu", "swish")), ("normalization_function", ("rmsnorm",))):
        if config.get(key, known[0]) not in known:
            raise ConversionError(f"The {key} {config[key]!r} is not implemented, only {known[0]!r}.")
    for option in ("attention_bias", "mlp_bias", "use_sliding_window", "rope_interleaved"):
        if config.get(option) and not (option == "attention_bias" and family.qkv_bias):
            raise ConversionError(f"The model turns on {option}, which the converter does not implement.")
    kinds = config.get("layer_types") or []
    if not isinstance(kinds, list) or any(kind not in ("full_attention", "attention") for kind in kinds):
        raise ConversionError(
            "The model has layer_types other than full attention, which are not implemented."
        )


def _fold_multipliers(config: Config, head_size: int, epsilon: float) -> tuple[float, Gains]:
    """Scaling the embedding would untie it from the head, so the residual stream is kept that much smaller.

    Only norms read the stream, and they cannot tell once their epsilon has shrunk with it.
    """
    embedding, attention, residual, logits = (
        positive(config, key, default=1.0)
        for key in ("embedding_multiplier", "attention_multiplier", "residual_multiplier", "logits_scaling")
    )
    gains = Gains(query=attention * math.sqrt(head_size), update=residual / embedding, final_norm=1 / logits)
    return epsilon / embedding / embedding, gains


def _rope_frequencies(config: Config, head_size: int) -> tuple[float, ...]:
    # transformers 4 wrote rope_theta beside rope_scaling; transformers 5 puts both in rope_parameters.
    parameters = config.get("rope_scaling") or config.get("rope_parameters") or {}
    if not isinstance(parameters, dict):
        raise ConversionError("The RoPE settings in config.json must be an object.")
    kind = parameters.get("rope_type", parameters.get("type", "default"))
    if kind not in ROPE_TYPES:
        raise ConversionError(f"The RoPE type {kind!r} is not implemented, only {', '.join(ROPE_TYPES)}.")
    merged = {**config, **parameters}
    if positive(merged, "partial_rotary_factor", default=1.0) != 1:
        raise ConversionError("A partial_rotary_factor other than 1 is not implemented.")
    theta = positive(merged, "rope_theta", default=10_000.0)
    frequencies = [theta ** (-start / head_size) for start in range(0, head_size, 2)]
    factor = 1.0 if kind == "default" else positive(merged, "factor")
    if kind != "llama3":
        return tuple(frequency / factor for frequency in frequencies)
    low, high = positive(merged, "low_freq_factor"), positive(merged, "high_freq_factor")
    if high <= low:
        raise ConversionError("In config.json, high_freq_factor must be above low_freq_factor.")
    turns_a_radian = size(merged, "original_max_position_embeddings") / math.tau

    def blend(frequency: float) -> float:
        """Llama 3 keeps the fast frequencies, slows the slow ones by the factor, and blends those between."""
        kept = min(max((frequency * turns_a_radian - low) / (high - low), 0), 1)
        return frequency * (kept + (1 - kept) / factor)

    return tuple(map(blend, frequencies))
