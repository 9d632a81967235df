"""How each precision stores a model, and so its size, known before a single weight is downloaded."""

from collections.abc import Mapping
from dataclasses import dataclass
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
class Layout:
    layers: Format
    head: Format
    embedding: Blocks | Half | None
    kv_element_bytes: int
    balanced: bool = False  # Inputs are scaled and rotated before each multiplication.
    error_feedback: bool = False


FP32 = Layout(None, None, None, kv_element_bytes=4)
FP16 = Layout(Half(), Half(), Half(), kv_element_bytes=2)
INT8 = Layout(Rows(), Rows(), Blocks(8, 64), kv_element_bytes=2, balanced=True)
INT4 = Layout(Blocks(4, 64), Rows(), Blocks(8, 64), kv_element_bytes=2, balanced=True, error_feedback=True)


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
    return Size(_weights_bytes(model, layout), geometry)


def _weights_bytes(model: Architecture, layout: Layout) -> int:
    hidden = model.hidden_size
    shapes = [
        (model.query_size + 2 * model.kv_size, hidden),
        (hidden, model.query_size),
        (2 * model.mlp_size, hidden),
        (hidden, model.mlp_size),
    ]
    layer = sum(_matrix_bytes(rows, columns, layout.layers) for rows, columns in shapes) + 2 * 4 * hidden
    tables = sum(_matrix_bytes(model.vocab, hidden, table) for table in (layout.embedding, layout.head))
    rotary = model.context * model.head_size * layout.kv_element_bytes
    return model.layers * layer + tables + rotary


def _matrix_bytes(rows: int, columns: int, stored_as: Format) -> int:
    match stored_as:
        case Blocks(bits, size):
            return rows * stored_as.count(columns) * (size * bits // 8 + 4)
        case Rows():
            return rows * (columns + 4)
        case Half():
            return 2 * rows * columns
    return 4 * rows * columns
