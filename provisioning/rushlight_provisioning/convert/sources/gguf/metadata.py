"""Say what a GGUF's metadata says, in the words of config.json and generation_config.json."""

from typing import Any

from ...config import Config, size
from ...errors import ConversionError
from .header import Header

_KEYS = {
    "num_hidden_layers": "block_count",
    "hidden_size": "embedding_length",
    "intermediate_size": "feed_forward_length",
    "num_attention_heads": "attention.head_count",
    "num_key_value_heads": "attention.head_count_kv",
    "head_dim": "attention.key_length",
    "max_position_embeddings": "context_length",
    "rms_norm_eps": "attention.layer_norm_rms_epsilon",
    "rope_theta": "rope.freq_base",
    "num_experts": "expert_count",
    "use_sliding_window": "attention.sliding_window",
    "embedding_multiplier": "embedding_scale",
    "attention_multiplier": "attention.scale",
    "residual_multiplier": "residual_scale",
    "logits_scaling": "logit_scale",
}
_SAMPLING_KEYS = {
    "temperature": "temp",
    "top_p": "top_p",
    "top_k": "top_k",
    "min_p": "min_p",
    "repetition_penalty": "penalty_repeat",
}
# Most files give none, and count on llama.cpp's. Drawing from every token would answer far worse.
_USUAL_SAMPLING = {"temperature": 0.8, "top_k": 40, "top_p": 0.95, "min_p": 0.05}


def model_config(header: Header) -> dict[str, Any]:
    metadata = header.metadata
    name = metadata.get("general.architecture")
    if metadata.get("general.type", "model") != "model":
        raise ConversionError(f"This GGUF is of the type {metadata['general.type']!r}, not a whole model.")
    own = {key.removeprefix(f"{name}."): value for key, value in metadata.items()}
    if own.get("pooling_type"):
        raise ConversionError("This GGUF is an embedder or a reranker. Only chat models are read from GGUF.")
    config = {ours: _for_every_layer(own[theirs]) for ours, theirs in _KEYS.items() if theirs in own}
    if "ssm.state_size" in own and isinstance(config.get("num_key_value_heads"), list):
        config["layer_types"] = ["mamba"]  # A hybrid lists no KV heads for those layers.
    if (kind := own.get("rope.scaling.type", "linear")) != "none":
        factor = own.get("rope.scaling.factor") or own.get("rope.scale_linear") or 1.0
        config["rope_scaling"] = {"rope_type": kind, "factor": factor}
    if "hidden_size" in config and type(config.get("num_attention_heads")) is int:
        config.setdefault("head_dim", size(config, "hidden_size") // size(config, "num_attention_heads"))
        config.setdefault("attention_multiplier", size(config, "head_dim") ** -0.5)
        rotated = size(own, "rope.dimension_count", default=config["head_dim"])
        config["partial_rotary_factor"] = rotated / size(config, "head_dim")
    embedding = header.tensors.get("token_embd.weight")
    return config | {
        "model_type": name,
        "vocab_size": embedding and embedding.shape[0],
        "tie_word_embeddings": "output.weight" not in header.tensors,
    }


def sampling_defaults(metadata: Config) -> dict[str, float]:
    values = {ours: metadata.get(f"general.sampling.{theirs}") for ours, theirs in _SAMPLING_KEYS.items()}
    # They are stored as fp32, where 0.6 is 0.60000002.
    given = {name: round(value, 6) for name, value in values.items() if isinstance(value, int | float)}
    return _USUAL_SAMPLING | given


def _for_every_layer(value: Any) -> Any:
    """Some sizes are listed layer by layer."""
    return value[0] if isinstance(value, list) and len(set(value)) == 1 else value
