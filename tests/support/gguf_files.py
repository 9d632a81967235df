"""Write a checkpoint as a GGUF, laid out as llama.cpp's own converter does it."""

import json

import gguf
import numpy as np
from safetensors.numpy import load_file

from tests.support.reference_model import scaled_frequency


def write_gguf(source, path, *, kind="F32", tensors_a_part=0, pre="gpt-2", metadata=None, change=None):
    """Returns the first file. `metadata` overrides entries, and `change` may edit the dict of tensors."""
    config = json.loads((source / "config.json").read_text())
    architecture = config["model_type"].removesuffix("moehybrid")
    tensors = _tensors(source, config, architecture)
    if change:
        change(tensors)
    writer = gguf.GGUFWriter(path, architecture, split_max_tensors=tensors_a_part)
    entries = {f"{architecture}.{key}": value for key, value in _sizes(config).items()}
    for key, value in (entries | _tokenizer(source, config, pre) | (metadata or {})).items():
        if value is not None:
            types = gguf.GGUFValueType
            writer.add_key_value(key, value, types.UINT32 if type(value) is int else types.get_type(value))
    for name, tensor in tensors.items():
        stored_as = gguf.GGMLQuantizationType[kind if tensor.ndim == 2 else "F32"]
        if tensor.dtype.kind == "i":
            writer.add_tensor(name, tensor)
        else:
            writer.add_tensor(name, gguf.quantize(tensor.astype(np.float32), stored_as), raw_dtype=stored_as)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return writer.format_shard_names(path)[0]


def _head_size(config):
    return config.get("head_dim", config["hidden_size"] // config["num_attention_heads"])


def _sizes(config):
    scaling, kv_heads = config.get("rope_scaling") or {}, config["num_key_value_heads"]
    floats = {
        "attention.layer_norm_rms_epsilon": config["rms_norm_eps"],
        "rope.freq_base": config["rope_theta"],
        "rope.scaling.factor": scaling["factor"] if scaling.get("rope_type") == "linear" else None,
        "embedding_scale": config.get("embedding_multiplier"),
        "attention.scale": config.get("attention_multiplier"),
        "residual_scale": config.get("residual_multiplier"),
        "logit_scale": config.get("logits_scaling"),
    }
    return {key: value and float(value) for key, value in floats.items()} | {
        "block_count": config["num_hidden_layers"],
        "context_length": config["max_position_embeddings"],
        "embedding_length": config["hidden_size"],
        "feed_forward_length": config["intermediate_size"],
        "attention.head_count": config["num_attention_heads"],
        "attention.head_count_kv": (
            [kv_heads] * config["num_hidden_layers"] if "num_local_experts" in config else kv_heads
        ),
        "attention.key_length": _head_size(config),
        "attention.value_length": _head_size(config),
        "rope.scaling.finetuned": {"rope": True, "nope": False}.get(config.get("position_embedding_type")),
    }


def _tokenizer(source, config, pre):
    tokenizer = json.loads((source / "tokenizer.json").read_text(encoding="utf-8"))
    settings = json.loads((source / "tokenizer_config.json").read_text(encoding="utf-8"))
    added = {token["id"]: token for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | {token["content"]: at for at, token in added.items()}
    merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in tokenizer["model"]["merges"]]
    template = source / "chat_template.jinja"
    return {
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": pre,
        "tokenizer.ggml.tokens": sorted(ids, key=ids.get),
        "tokenizer.ggml.token_type": [
            (3 if added[at]["special"] else 4) if at in added else 1 for at in range(len(ids))
        ],
        "tokenizer.ggml.merges": merges or None,
        "tokenizer.ggml.bos_token_id": config["bos_token_id"],
        "tokenizer.ggml.eos_token_id": config["eos_token_id"],
        "tokenizer.chat_template": (
            template.read_text(encoding="utf-8") if template.exists() else settings.get("chat_template")
        ),
    }


def _tensors(source, config, architecture):
    weights = {name: t for file in source.glob("*.safetensors") for name, t in load_file(file).items()}
    for name in [name for name in weights if "shared_mlp" in name]:
        parts = ("gate", "up") if "input_linear" in name else ("down",)
        for part, tensor in zip(parts, np.split(weights.pop(name), len(parts)), strict=True):
            weights[f"{name.partition('shared_mlp')[0]}mlp.{part}_proj.weight"] = tensor
    half = _head_size(config) // 2
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[architecture.upper()], config["num_hidden_layers"])
    tensors = {}
    for name, tensor in weights.items():
        if name.split(".")[-2] in ("q_proj", "k_proj") and not architecture.startswith("qwen"):
            tensor = tensor.reshape(-1, 2, half, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        tensors[names.get_name(name, try_suffixes=(".weight", ".bias"))] = tensor
    if (scaling := config.get("rope_scaling")) and scaling["rope_type"] == "llama3":
        plain = config["rope_theta"] ** (-np.arange(half) / half)
        tensors["rope_freqs.weight"] = plain / [scaled_frequency(each, scaling) for each in plain]
    return tensors
