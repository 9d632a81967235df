"""Read an encoder's config.json, and refuse by name what is not implemented."""

from dataclasses import dataclass, replace

from ..config import Config, positive, size
from ..errors import ConversionError

ROBERTA_TYPES = ("xlm-roberta", "roberta", "camembert")
MODEL_TYPES = ("bert", *ROBERTA_TYPES, "modernbert")
MAX_LAYERS = 256
MAX_POSITIONS = 1 << 16
ACTIVATIONS = {
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "relu": "relu",
    "silu": "silu",
    "swish": "silu",
}


@dataclass(frozen=True)
class Rotary:
    """ModernBERT's positions. A local layer sees `radius` tokens to each side."""

    global_theta: float
    local_theta: float
    local_layers: frozenset[int]
    radius: int


@dataclass(frozen=True)
class Body:
    """`first_position` is the row of the position table that the first token takes."""

    model_type: str
    layers: int
    hidden_size: int
    mlp_size: int
    heads: int
    vocab: int
    positions: int
    norm_epsilon: float
    activation: str
    token_types: int = 0
    first_position: int = 0
    rotary: Rotary | None = None


def is_encoder(config: Config) -> bool:
    return config.get("model_type") in MODEL_TYPES


def read_body(config: Config) -> Body:
    _refuse_variants(config)
    is_modern = config["model_type"] == "modernbert"
    body = Body(
        model_type=config["model_type"],
        layers=size(config, "num_hidden_layers", limit=MAX_LAYERS),
        hidden_size=size(config, "hidden_size"),
        mlp_size=size(config, "intermediate_size"),
        heads=size(config, "num_attention_heads"),
        vocab=size(config, "vocab_size"),
        positions=size(config, "max_position_embeddings", limit=MAX_POSITIONS),
        norm_epsilon=positive(config, *(("norm_eps", 1e-5) if is_modern else ("layer_norm_eps", 1e-12))),
        activation=activation(config, "hidden_activation" if is_modern else "hidden_act"),
    )
    if body.hidden_size % (body.heads * (2 if is_modern else 1)):
        raise ConversionError(f"A hidden_size of {body.hidden_size} does not divide into {body.heads} heads.")
    if is_modern:
        return replace(body, rotary=_rotary(config, body.layers))
    if (kind := config.get("position_embedding_type") or "absolute") != "absolute":
        raise ConversionError(f"The position_embedding_type {kind!r} is not implemented, only 'absolute'.")
    padding = config.get("pad_token_id", 1) if body.model_type in ROBERTA_TYPES else -1
    if type(padding) is not int or not -1 <= padding < body.positions - 1:
        raise ConversionError(f"The model's pad_token_id, {padding!r}, is not one of its positions.")
    return replace(body, token_types=size(config, "type_vocab_size", default=2), first_position=padding + 1)


def activation(config: Config, key: str) -> str:
    name = str(config.get(key, "gelu"))
    if name not in ACTIVATIONS:
        raise ConversionError(f"The {key} {name!r} is not implemented, only {', '.join(ACTIVATIONS)}.")
    return ACTIVATIONS[name]


def _refuse_variants(config: Config) -> None:
    if not is_encoder(config):
        raise ConversionError(
            f"The architecture {config.get('model_type')!r} is not implemented as an encoder, "
            f"only {', '.join(MODEL_TYPES)}."
        )
    for option in ("quantization_config", "auto_map", "is_decoder", "add_cross_attention", "rope_scaling"):
        if config.get(option):
            raise ConversionError(f"The model sets {option}, which the converter does not implement.")


def _rotary(config: Config, layers: int) -> Rotary:
    # transformers 4 wrote a period and two thetas; transformers 5 writes layer_types and rope_parameters.
    period = size(config, "global_attn_every_n_layers", default=3)
    kinds = config.get("layer_types") or [
        "sliding_attention" if index % period else "full_attention" for index in range(layers)
    ]
    known = ("full_attention", "sliding_attention")
    if not isinstance(kinds, list) or len(kinds) != layers or any(kind not in known for kind in kinds):
        raise ConversionError(f"The model's layer_types must give each layer one of {', '.join(known)}.")
    global_theta = _theta(config, "full_attention", positive(config, "global_rope_theta", 160_000))
    # A null local_rope_theta stands for the global one.
    unset_local = global_theta if "local_rope_theta" in config else 10_000
    return Rotary(
        global_theta,
        _theta(config, "sliding_attention", positive(config, "local_rope_theta", unset_local)),
        frozenset(index for index, kind in enumerate(kinds) if kind == "sliding_attention"),
        size(config, "local_attention", default=128) // 2,
    )


def _theta(config: Config, layer_type: str, default: float) -> float:
    by_type = config.get("rope_parameters") or {}
    parameters = (by_type.get(layer_type) or {}) if isinstance(by_type, dict) else None
    if not isinstance(parameters, dict) or parameters.get("rope_type", "default") != "default":
        raise ConversionError(f"The rope_parameters {by_type!r} are not implemented, only the default type.")
    return positive(parameters, "rope_theta", default)
