"""A GGUF as a source of weights, read where it lies, a run of rows at a time."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from gguf import MODEL_ARCH_NAMES, dequantize, get_tensor_name_map

from ...architecture import Architecture, read_architecture
from ...config import Config
from ...errors import ConversionError
from ...tensors import Floats, require_shape, row_spans, tensor_shapes
from .header import Tensor, read_header
from .metadata import model_config, sampling_defaults
from .tokenizer import Vocabulary

ROPE_DIVISORS = "rope_freqs.weight"  # how llama.cpp stores Llama 3's RoPE scaling


class Gguf:
    """Opening one reads no matrix, and refuses all that can be told from its header."""

    def __init__(self, path: Path) -> None:
        header = read_header(path)
        config = model_config(header)
        self.model: Architecture = read_architecture(config)
        self.paths = header.paths
        self.defaults = sampling_defaults(header.metadata)
        self._vocabulary = Vocabulary(header.metadata)
        self.configs: Sequence[Config] = [config, self._vocabulary.token_ids()]
        self._tensors = _by_transformers_name(dict(header.tensors), self.model)
        if ROPE_DIVISORS in header.tensors:
            divisors = np.empty(self.model.head_size // 2, np.float32)
            _read(ROPE_DIVISORS, header.tensors[ROPE_DIVISORS], divisors)
            if not (divisors > 0).all():
                raise ConversionError(f"{ROPE_DIVISORS} must be positive; the model is damaged.")
            frequencies = np.divide(self.model.rope_frequencies, divisors)
            self.model = replace(self.model, rope_frequencies=tuple(frequencies.tolist()))
        family = self.model.family
        if family.multipliers and header.metadata.get(f"{family.model_type}.rope.scaling.finetuned") is False:
            self.model = replace(self.model, layers_without_rope=frozenset(range(self.model.layers)))

    def read(self, name: str, into: Floats) -> None:
        _read(name, self._tensors[name], into)
        if self.model.family.gguf_interleaves_rope and name.split(".")[-2] in ("q_proj", "k_proj"):
            pairs = into.reshape(-1, self.model.head_size // 2, 2, *into.shape[1:])
            into[:] = pairs.swapaxes(1, 2).reshape(into.shape)

    def write_tokenizer(self, target: Path) -> None:
        files = {
            "tokenizer.json": self._vocabulary.tokenizer(),
            "tokenizer_config.json": self._vocabulary.settings(),
        }
        for name, content in files.items():
            (target / name).write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")


def _by_transformers_name(unused: dict[str, Tensor], model: Architecture) -> dict[str, Tensor]:
    kind = next(kind for kind, name in MODEL_ARCH_NAMES.items() if name == model.family.model_type)
    names, tensors = get_tensor_name_map(kind, model.layers), {}
    for name, shape in tensor_shapes(model).items():
        theirs = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if theirs not in unused:
            raise ConversionError(f"The GGUF lacks the tensor {theirs}.")
        tensors[name] = tensor = unused.pop(theirs)
        require_shape(theirs, tensor.shape, shape)
        try:
            dequantize(np.zeros((1, tensor.bytes_of(256)), np.uint8), tensor.kind)
        except NotImplementedError:
            raise ConversionError(
                f"{theirs} is stored as {tensor.kind.name}, which is not implemented. "
                "Use a Q8_0, Q4_K_M or F16 file."
            ) from None
    unused.pop(ROPE_DIVISORS, None)
    if unused:
        raise ConversionError(f"The GGUF has the tensor {min(unused)}, which is not implemented.")
    return tensors


def _read(name: str, tensor: Tensor, into: Floats) -> None:
    # Read and not mapped: a mapping would keep the whole file resident.
    with tensor.path.open("rb") as file, np.errstate(all="ignore"):
        file.seek(tensor.offset)
        for rows in row_spans(name, tensor.shape, into):
            part = into[rows]
            if len(stored := file.read(tensor.bytes_of(part.size))) < tensor.bytes_of(part.size):
                raise ConversionError(f"{tensor.path.name} was cut short while it was being read.")
            blocks = np.frombuffer(stored, np.uint8).reshape(*part.shape[:-1], -1)
            part[:] = dequantize(blocks, tensor.kind)
