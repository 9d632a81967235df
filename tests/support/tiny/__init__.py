"""Tiny random models: checkpoints written on the spot, and bundles made by the official builder."""

import json
import shutil
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

PUBLISHED = Path(__file__).parents[2] / "fixtures" / "published"

# Ids 0 to 255 are the bytes, and the special tokens follow in this order.
CHATML_TOKENS = ("<|endoftext|>", "<|im_start|>", "<|im_end|>")
CHATML_TEMPLATE = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{{ turn.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
END_TOKENS = ("<|im_end|>", "<|eot_id|>")
# As in Qwen's tokenizers: one token each, but not special, so they survive decoding.
PLAIN_TOKENS = ("<think>", "</think>", "<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>")

LLAMA3_ROPE = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
# The epsilon is large enough to matter, since the converter moves the embedding's multiplier into it.
GRANITE_MULTIPLIERS = {
    "embedding_multiplier": 3,
    "attention_multiplier": 0.2,
    "residual_multiplier": 0.7,
    "logits_scaling": 1.5,
    "rms_norm_eps": 0.05,
}
GRANITE_4 = GRANITE_MULTIPLIERS | {
    "layer_types": ["attention"] * 2,
    "num_local_experts": 0,
    "shared_intermediate_size": 160,
}
# Every path through the converter, as (architecture, config) for `write_checkpoint`.
VARIANTS = {
    "llama": ("llama", {}),
    "llama3-rope": ("llama", {"rope_scaling": LLAMA3_ROPE, "tie_word_embeddings": False}),
    "linear-rope": ("llama", {"rope_scaling": {"rope_type": "linear", "factor": 2.0}}),
    "odd-sizes": ("llama", {"hidden_size": 72, "intermediate_size": 100, "num_key_value_heads": 4}),
    "one-layer": ("llama", {"num_hidden_layers": 1}),
    "qwen2": ("qwen2", {}),
    "qwen3": ("qwen3", {}),
    "granite": ("granite", GRANITE_MULTIPLIERS | {"tie_word_embeddings": False}),
    "granite4": ("granitemoehybrid", GRANITE_4 | {"position_embedding_type": "rope"}),
    "granite4-no-rope": ("granitemoehybrid", GRANITE_4 | {"position_embedding_type": "nope"}),
    "smollm3": ("smollm3", {"num_hidden_layers": 4, "no_rope_layers": [1, 1, 1, 0], "pad_token_id": 256}),
}


def write_checkpoint(
    folder,
    architecture="llama",
    *,
    seed=0,
    shards=1,
    chat_template=None,
    special_tokens=None,
    context=4096,
    config=None,
):
    """Write a two-layer checkpoint, and return its folder.

    `special_tokens` replaces the ChatML ones. A turn ends with `<|im_end|>` or `<|eot_id|>` if listed, else
    the last of them. `chat_template=""` leaves the template out. `config` overrides entries of config.json.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    tokens = tuple(special_tokens or CHATML_TOKENS)
    end_id = write_tokenizer(folder, tokens, CHATML_TEMPLATE if chat_template is None else chat_template)
    settings = {
        "model_type": architecture,
        "architectures": [f"{architecture.capitalize()}ForCausalLM"],
        "vocab_size": 256 + len(tokens),
        "hidden_size": 64,
        "intermediate_size": 160,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "head_dim": 32 if architecture == "qwen3" else 16,
        "hidden_act": "silu",
        "max_position_embeddings": context,
        "rms_norm_eps": 1e-5,
        "rope_theta": 10_000.0,
        "tie_word_embeddings": architecture != "qwen2",
        "bos_token_id": 256,
        "eos_token_id": end_id,
        **(config or {}),
    }
    _write_json(folder / "config.json", settings)
    _write_json(folder / "generation_config.json", {"eos_token_id": end_id})
    _write_shards(folder, _random_weights(settings, np.random.default_rng(seed)), shards)
    return folder


def write_published_bundle(folder, architecture):
    """Copy in an official builder's bundle: "llama", "qwen3", "qwen3.5" (fp32), or a Qwen with "-int4"."""
    return Path(shutil.copytree(PUBLISHED / architecture, folder, dirs_exist_ok=True))


def write_tokenizer(folder, added_tokens, chat_template):
    """Write a tokenizer with one token a byte, and return the id that ends a turn."""
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    stand_ins = iter(range(256, 512))
    vocab = {chr(byte if byte in visible else next(stand_ins)): byte for byte in range(256)}
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    added = [
        {"id": token_id, "content": token, "special": token not in PLAIN_TOKENS, **flags}
        for token_id, token in enumerate(added_tokens, 256)
    ]
    tokenizer = {
        "version": "1.0",
        "added_tokens": added,
        **dict.fromkeys(("truncation", "padding", "normalizer", "post_processor")),
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": vocab, "merges": []},
    }
    end = next((token for token in END_TOKENS if token in added_tokens), added_tokens[-1])
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "bos_token": added_tokens[0], "eos_token": end}
    if chat_template:
        settings["chat_template"] = chat_template
    _write_json(folder / "tokenizer.json", tokenizer)
    _write_json(folder / "tokenizer_config.json", settings)
    return 256 + added_tokens.index(end)


def _random_weights(config, rng):
    hidden, mlp, head = config["hidden_size"], config["intermediate_size"], config["head_dim"]
    query, kv = config["num_attention_heads"] * head, config["num_key_value_heads"] * head

    def matrix(rows, columns, gain=1.0):
        return rng.normal(0, gain / columns**0.5, (rows, columns))

    def norm(size):
        return rng.uniform(0.7, 1.3, size)

    # Layers outweigh the embedding and attention is sharp, so the next token depends on the whole context.
    weights = {
        "model.embed_tokens.weight": matrix(config["vocab_size"], hidden, 2),
        "model.norm.weight": norm(hidden),
    }
    if not config["tie_word_embeddings"]:
        weights["lm_head.weight"] = matrix(config["vocab_size"], hidden, 2)
    for index in range(config["num_hidden_layers"]):
        layer = {
            "input_layernorm.weight": norm(hidden),
            "self_attn.q_proj.weight": matrix(query, hidden, 1.5),
            "self_attn.k_proj.weight": matrix(kv, hidden, 1.5),
            "self_attn.v_proj.weight": matrix(kv, hidden),
            "self_attn.o_proj.weight": matrix(hidden, query, 2),
            "post_attention_layernorm.weight": norm(hidden),
            "mlp.gate_proj.weight": matrix(mlp, hidden),
            "mlp.up_proj.weight": matrix(mlp, hidden),
            "mlp.down_proj.weight": matrix(hidden, mlp, 2),
        }
        if config["model_type"] == "qwen2":
            for part, size in (("q", query), ("k", kv), ("v", kv)):
                layer[f"self_attn.{part}_proj.bias"] = rng.normal(0, 0.2, size)
        if config["model_type"] == "qwen3":
            layer |= {f"self_attn.{part}_norm.weight": 1.5 * norm(head) for part in "qk"}
        if config["model_type"] == "granitemoehybrid":
            gate, up, down = (layer.pop(f"mlp.{part}_proj.weight") for part in ("gate", "up", "down"))
            layer["shared_mlp.input_linear.weight"] = np.concatenate([gate, up])
            layer["shared_mlp.output_linear.weight"] = down
        weights |= {f"model.layers.{index}.{name}": tensor for name, tensor in layer.items()}
    return {name: tensor.astype(np.float32) for name, tensor in weights.items()}


def _write_shards(folder, weights, shards):
    if shards == 1:
        save_file(weights, folder / "model.safetensors", {"format": "pt"})
        return
    files = {
        name: f"model-{index % shards + 1:05}-of-{shards:05}.safetensors"
        for index, name in enumerate(weights)
    }
    for file in set(files.values()):
        save_file(
            {name: weights[name] for name in weights if files[name] == file}, folder / file, {"format": "pt"}
        )
    _write_json(folder / "model.safetensors.index.json", {"metadata": {}, "weight_map": files})


def _write_json(path, document):
    path.write_text(json.dumps(document), encoding="utf-8")
