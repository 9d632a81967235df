"""A float64 forward pass of every family, which shares no code with the converter."""

import json
import math

import numpy as np
from safetensors.numpy import load_file


def reference_logits(folder, tokens):
    """[len(tokens), vocab]"""
    config = json.loads((folder / "config.json").read_text())
    weights = {}
    for file in folder.glob("*.safetensors"):
        weights |= {name: tensor.astype(np.float64) for name, tensor in load_file(file).items()}

    def norm(x, name):
        return (
            x / np.sqrt((x * x).mean(-1, keepdims=True) + config["rms_norm_eps"]) * weights[f"{name}.weight"]
        )

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights.get(f"{name}.bias", 0)

    def heads(x, name, part):
        x = linear(x, f"{name}.{part}_proj").reshape(len(tokens), -1, config["head_dim"])
        x = norm(x, f"{name}.{part}_norm") if f"{name}.{part}_norm.weight" in weights else x
        return x.repeat(config["num_attention_heads"] // x.shape[1], axis=1)

    def mlp(x, layer):
        if f"{layer}.mlp.down_proj.weight" in weights:
            gate, up = (linear(x, f"{layer}.mlp.{part}_proj") for part in ("gate", "up"))
            return linear(gate / (1 + np.exp(-gate)) * up, f"{layer}.mlp.down_proj")
        gate, up = np.split(linear(x, f"{layer}.shared_mlp.input_linear"), 2, axis=-1)
        return linear(gate / (1 + np.exp(-gate)) * up, f"{layer}.shared_mlp.output_linear")

    layers, residual = config["num_hidden_layers"], config.get("residual_multiplier", 1)
    uses_rope = config.get("no_rope_layers", [config.get("position_embedding_type") != "nope"] * layers)
    x = weights["model.embed_tokens.weight"][tokens] * config.get("embedding_multiplier", 1)
    for index in range(layers):
        layer = f"model.layers.{index}"
        normed = norm(x, f"{layer}.input_layernorm")
        query, key, value = (heads(normed, f"{layer}.self_attn", part) for part in "qkv")
        if uses_rope[index]:
            query, key = _rotate(query, config), _rotate(key, config)
        scores = np.einsum("qhd,khd->hqk", query, key)
        scores *= config.get("attention_multiplier", config["head_dim"] ** -0.5)
        shares = np.tril(np.exp(scores - scores.max(-1, keepdims=True)))
        attended = np.einsum("hqk,khd->qhd", shares / shares.sum(-1, keepdims=True), value)
        x = x + residual * linear(attended.reshape(len(tokens), -1), f"{layer}.self_attn.o_proj")
        x = x + residual * mlp(norm(x, f"{layer}.post_attention_layernorm"), layer)
    head = "model.embed_tokens" if config["tie_word_embeddings"] else "lm_head"
    return linear(norm(x, "model.norm"), head) / config.get("logits_scaling", 1)


def _rotate(x, config):
    half = x.shape[-1] // 2
    frequencies = [
        scaled_frequency(config["rope_theta"] ** (-pair / half), config.get("rope_scaling"))
        for pair in range(half)
    ]
    turned = (x[..., :half] + 1j * x[..., half:]) * np.exp(1j * np.outer(range(len(x)), frequencies))[:, None]
    return np.concatenate([turned.real, turned.imag], axis=-1)


def scaled_frequency(frequency, scaling):
    if scaling is None:
        return frequency
    slowed = frequency / scaling["factor"]
    if scaling["rope_type"] == "linear":
        return slowed
    wavelength, context = 2 * math.pi / frequency, scaling["original_max_position_embeddings"]
    low, high = scaling["low_freq_factor"], scaling["high_freq_factor"]
    if wavelength < context / high:
        return frequency
    if wavelength > context / low:
        return slowed
    return slowed + (frequency - slowed) * (context / wavelength - low) / (high - low)
