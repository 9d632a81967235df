"""How each precision stores a model, and so its size, known before a single weight is downloaded."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, get_args

from rushlight_provisioning.records import Geometry, Precision, Size

from .architecture import Architecture, read_architecture
from .errors import ConversionError

TAIL_OUTPUT = "tail_logits"
TAIL_POSITIONS = 16


@dataclass(frozen=True)
class Blocks:
    """Weights as integers of `bits` bits, with one fp32 scale for each `size` of them along a row."""

    bits: int
    size: int

    @property
    def stored_bits(self) -> int:
        """Stock operators have nothing between 4 and 8."""
        return 4 if self.bits == 4 else 8

    def count(self, columns: int) -> int:
        return -(-columns // self.size)


@dataclass(frozen=True)
class Rows:
    """Weights as 8-bit integers, with one fp32 scale for a whole row."""


@dataclass(frozen=True)
class Half:
    """Weights and their inputs as fp16, for CUDA. What lies between multiplications stays fp32."""


Format = Blocks | Rows | Half | None  # `None` is plain fp32.


@dataclass(frozen=True)
class Override:
    """Another format for one of a layer's matrices, in the layers from `start` to `end` of the way up."""

    matrix: str  # qkv, output, gate_up or down
    stored_as: Format
    start: float = 0
    end: float = 1


@dataclass(frozen=True)
class Layout:
    layers: Format
    head: Format
    embedding: Blocks | Half | None
    kv_element_bytes: int
    balanced: bool = False  # Inputs are scaled and rotated before each multiplication.
    error_feedback: bool = False
    overrides: tuple[Override, ...] = ()  # The first that applies counts.

    def format_of(self, matrix: str, index: int, layers: int) -> Format:
        height = (index + 0.5) / layers
        chosen = (o.stored_as for o in self.overrides if o.matrix == matrix and o.start <= height < o.end)
        return next(chosen, self.layers)


FP32 = Layout(None, None, None, kv_element_bytes=4)
FP16 = Layout(Half(), Half(), Half(), kv_element_bytes=2)
INT8 = Layout(Rows(), Rows(), Blocks(8, 64), kv_element_bytes=2, balanced=True)
INT4 = replace(
    INT8,
    layers=Blocks(4, 64),
    error_feedback=True,
    overrides=(
        *(Override(matrix, Blocks(5, 64)) for matrix in ("qkv", "output", "down")),
        Override("gate_up", Blocks(5, 64), end=0.5),
    ),
)


def layout_for(precision: str) -> Layout:
    match precision:
        case "int8":
            return INT8
        case "int4":
            return INT4
        case "fp16":
            return FP16
        case "fp32":
            return FP32
    known = ", ".join(get_args(Precision))
    raise ConversionError(f"The precision {precision!r} is not implemented, only {known}.")


def estimate(config: Mapping[str, Any], precision: str) -> Size:
    """Size the bundle that converting a checkpoint with this config.json would give."""
    model, layout = read_architecture(config), layout_for(precision)
    geometry = Geometry(
        kv_layers=model.layers,
        kv_heads=model.kv_heads,
        head_size=model.head_size,
        vocab=model.vocab,
        context=model.context,
        kv_element_bytes=layout.kv_element_bytes,
    )
    return Size(
        _weights_bytes(model, layout), geometry, _fused_bytes(model, layout) if layout.balanced else None
    )


def _weights_bytes(model: Architecture, layout: Layout) -> int:
    embedding = _matrix_bytes(model.vocab, model.hidden_size, layout.embedding)
    return embedding + _bytes_but_embedding(model, layout, _matrix_bytes)


def _fused_bytes(model: Architecture, layout: Layout) -> int:
    embedding = 0 if model.tied_embeddings else _tiled_bytes(model.vocab, model.hidden_size, Rows())
    return embedding + _bytes_but_embedding(model, layout, _tiled_bytes)


def _bytes_but_embedding(model: Architecture, layout: Layout, size: Callable[[int, int, Format], int]) -> int:
    hidden = model.hidden_size
    shapes = {
        "qkv": (model.query_size + 2 * model.kv_size, hidden),
        "output": (hidden, model.query_size),
        "gate_up": (2 * model.mlp_size, hidden),
        "down": (hidden, model.mlp_size),
    }
    matrices = sum(
        size(*shape, layout.format_of(name, index, model.layers))
        for index in range(model.layers)
        for name, shape in shapes.items()
    )
    norms = model.layers * 2 * 4 * hidden
    rotary = model.context * model.head_size * layout.kv_element_bytes
    return matrices + norms + rotary + size(model.vocab, hidden, layout.head)


def _tiled_bytes(rows: int, columns: int, stored_as: Format) -> int:
    if isinstance(stored_as, Blocks):
        return rows * (stored_as.count(columns) * (stored_as.size * stored_as.bits // 8 + 2) + 4)
    return _matrix_bytes(rows, columns, stored_as)


def _matrix_bytes(rows: int, columns: int, stored_as: Format) -> int:
    match stored_as:
        case Blocks(_, size):
            return rows * stored_as.count(columns) * (size * stored_as.stored_bits // 8 + 4)
        case Rows():
            return rows * (columns + 4)
        case Half():
            return 2 * rows * columns
    return 4 * rows * columns
