"""SmolLM3: a Llama with no RoPE in every fourth layer."""

from collections.abc import Collection

from ..config import Config, size
from ..errors import ConversionError
from .family import Family


def _layers_without_rope(config: Config, layers: int) -> Collection[int]:
    uses_rope = config.get("no_rope_layers")  # Despite its name, a 1 means that the layer has RoPE.
    if uses_rope is None:
        interval = size(config, "no_rope_layer_interval", default=4)
        return range(interval - 1, layers, interval)
    if not isinstance(uses_rope, list) or len(uses_rope) < layers:
        raise ConversionError(f"The model's no_rope_layers must list each of its {layers} layers.")
    return [index for index in range(layers) if not uses_rope[index]]


SMOLLM3 = Family(
    "smollm3",
    defaults={"tie_word_embeddings": True, "rope_theta": 2e6, "num_key_value_heads": 4},
    layers_without_rope=_layers_without_rope,
)
