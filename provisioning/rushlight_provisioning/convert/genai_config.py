"""Describe a converted graph to ONNX Runtime GenAI."""

from collections.abc import Mapping, Sequence
from typing import Any

from .architecture import Architecture
from .errors import ConversionError
from .writer import GRAPH_FILE


def genai_config(model: Architecture, configs: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """`configs` are config.json and generation_config.json: often only one lists the end of a turn."""
    eos_ids = _token_ids(configs, "eos_token_id", model.vocab)
    if not eos_ids:
        raise ConversionError(
            "Neither config.json nor generation_config.json gives an eos_token_id; add it to one."
        )
    return {
        "model": {
            "type": "llama",  # The runtime drives every converted graph alike.
            "vocab_size": model.vocab,
            "context_length": model.context,
            "bos_token_id": (_token_ids(configs, "bos_token_id", model.vocab) or eos_ids)[0],
            "eos_token_id": eos_ids,
            "pad_token_id": eos_ids[0],
            "decoder": {
                "filename": GRAPH_FILE,
                "session_options": {"provider_options": []},
                "hidden_size": model.hidden_size,
                "head_size": model.head_size,
                "num_attention_heads": model.heads,
                "num_key_value_heads": model.kv_heads,
                "num_hidden_layers": model.layers,
                "inputs": {
                    "input_ids": "input_ids",
                    "attention_mask": "attention_mask",
                    "past_key_names": "past_key_values.%d.key",
                    "past_value_names": "past_key_values.%d.value",
                },
                "outputs": {
                    "logits": "logits",
                    "present_key_names": "present.%d.key",
                    "present_value_names": "present.%d.value",
                },
            },
        },
        "search": {"max_length": model.context, "past_present_share_buffer": True},
    }


def _token_ids(configs: Sequence[Mapping[str, Any]], key: str, vocab: int) -> list[int]:
    ids: list[int] = []
    for value in (config[key] for config in configs if config.get(key) is not None):
        ids += value if isinstance(value, list) else [value]
    if any(type(token) is not int or not 0 <= token < vocab for token in ids):
        raise ConversionError(f"The {key} {ids!r} is not within the vocabulary of {vocab} tokens.")
    return list(dict.fromkeys(ids))
