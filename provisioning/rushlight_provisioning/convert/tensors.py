"""Read a safetensors checkpoint, whole or sharded, one tensor at a time and as fp32."""

from dataclasses import dataclass
from pathlib import Path

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16, which most checkpoints use)
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from .architecture import Architecture
from .errors import ConversionError
from .files import file_inside, read_json_object

Floats = NDArray[np.float32]

SINGLE_FILE = "model.safetensors"
INDEX_FILE = "model.safetensors.index.json"
EMBEDDING = "model.embed_tokens.weight"


@dataclass(frozen=True)
class LayerWeights:
    """One decoder layer. Matrices are [outputs, inputs]; those that share an input are stacked."""

    attention_norm: Floats
    qkv: Floats
    qkv_bias: Floats | None
    query_norm: Floats | None
    key_norm: Floats | None
    output: Floats
    mlp_norm: Floats
    gate_up: Floats
    down: Floats


class Checkpoint:
    def __init__(self, folder: Path, model: Architecture) -> None:
        self._folder = folder
        self._model = model
        self._shards = None if (folder / SINGLE_FILE).is_file() else _read_index(folder)

    def embedding(self) -> Floats:
        return self._read(EMBEDDING, self._model.vocab, self._model.hidden_size)

    def head(self) -> Floats:
        name = EMBEDDING if self._model.tied_embeddings else "lm_head.weight"
        return self._read(name, self._model.vocab, self._model.hidden_size)

    def final_norm(self) -> Floats:
        return self._read("model.norm.weight", self._model.hidden_size)

    def layer(self, index: int) -> LayerWeights:
        model, hidden = self._model, self._model.hidden_size

        def read(name: str, *shape: int) -> Floats:
            return self._read(f"model.layers.{index}.{name}", *shape)

        def read_qkv(kind: str, *columns: int) -> Floats:
            sizes = {"q": model.query_size, "k": model.kv_size, "v": model.kv_size}
            return np.concatenate(
                [read(f"self_attn.{part}_proj.{kind}", rows, *columns) for part, rows in sizes.items()]
            )

        return LayerWeights(
            attention_norm=read("input_layernorm.weight", hidden),
            qkv=read_qkv("weight", hidden),
            qkv_bias=read_qkv("bias") if model.qkv_bias else None,
            query_norm=read("self_attn.q_norm.weight", model.head_size) if model.qk_norm else None,
            key_norm=read("self_attn.k_norm.weight", model.head_size) if model.qk_norm else None,
            output=read("self_attn.o_proj.weight", hidden, model.query_size),
            mlp_norm=read("post_attention_layernorm.weight", hidden),
            gate_up=np.concatenate(
                [read(f"mlp.{part}_proj.weight", model.mlp_size, hidden) for part in ("gate", "up")]
            ),
            down=read("mlp.down_proj.weight", hidden, model.mlp_size),
        )

    def _read(self, name: str, *shape: int) -> Floats:
        path = self._file_of(name)
        try:
            # Opened for each tensor: a mapping held open would keep the whole file resident.
            with safe_open(path, "numpy") as file:
                header = file.get_slice(name)
                dtype, found = header.get_dtype(), tuple(header.get_shape())
                if dtype not in ("BF16", "F16", "F32"):
                    raise ConversionError(
                        f"{name} is stored as {dtype}; the converter reads BF16, F16 and F32."
                    )
                if found != shape:
                    raise ConversionError(f"{name} has the shape {found}, but config.json implies {shape}.")
                stored = file.get_tensor(name)
        except SafetensorError as error:
            raise ConversionError(
                f"Cannot read {name} from {path.name}: {error}. Fetch the file again."
            ) from error
        tensor: Floats = stored.astype(np.float32, copy=False)
        if not np.isfinite([tensor.min(), tensor.max()]).all():
            raise ConversionError(f"{name} holds values that are not finite; the checkpoint is damaged.")
        return tensor

    def _file_of(self, name: str) -> Path:
        if self._shards is None:
            return self._folder / SINGLE_FILE
        if name not in self._shards:
            raise ConversionError(f"{INDEX_FILE} does not list the tensor {name}.")
        return self._shards[name]


def _read_index(folder: Path) -> dict[str, Path]:
    if not (folder / INDEX_FILE).is_file():
        raise ConversionError(
            f"{folder} has neither {SINGLE_FILE} nor {INDEX_FILE}. The converter reads safetensors only, "
            "not pickled (.bin, .pt) or GGUF weights."
        )
    weight_map = read_json_object(folder / INDEX_FILE).get("weight_map")
    if not isinstance(weight_map, dict):
        raise ConversionError(f"{INDEX_FILE} has no weight_map.")
    return {tensor: file_inside(folder, name, INDEX_FILE) for tensor, name in weight_map.items()}
