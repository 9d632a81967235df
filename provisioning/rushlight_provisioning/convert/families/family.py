"""What a family's description may say. Each default is Llama's."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from ..config import Config


@dataclass(frozen=True)
class Family:
    model_type: str  # as in config.json
    defaults: Config = field(default_factory=dict)  # what transformers assumes where config.json is silent
    qkv_bias: bool = False
    qk_norm: bool = False  # Each query and key head is normalised before RoPE.
    multipliers: bool = False  # config.json scales the embedding, attention, residuals and logits.
    layers_without_rope: Callable[[Config, int], Collection[int]] = lambda config, layers: ()
    mlp_size_key: str = "intermediate_size"
    gate_up_tensors: tuple[str, ...] = ("mlp.gate_proj", "mlp.up_proj")
    down_tensor: str = "mlp.down_proj"
    gguf_interleaves_rope: bool = True  # In a GGUF, Q and K have the two rows of each rotated pair adjacent.
