"""Write a multiplication by a weight matrix, in each of the formats that a matrix can have."""

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from .balance import rotation_for
from .errors import ConversionError
from .feedback import round_with_feedback
from .layout import Blocks, Format, Half, Rows
from .quantize import Quantized, round_blocks, round_rows
from .tensors import Floats
from .writer import CONTRIB, GraphWriter

INT8_ACTIVATIONS = 4  # MatMulNBits' accuracy_level


def project(
    graph: GraphWriter,
    name: str,
    source: str,
    matrix: Floats,
    stored_as: Format,
    inputs: Floats | None = None,
) -> str:
    """With sample `inputs`, blocks are rounded with error feedback."""
    match stored_as:
        case Blocks():
            if inputs is None:
                rounded = round_blocks(matrix, stored_as)
            else:
                rounded = round_with_feedback(matrix, inputs, stored_as)
            return _multiply_blocks(graph, name, source, rounded)
        case Rows():
            # Unsigned codes are slower on stock operators, but need no room for sums there or in our kernels.
            signed, scales = round_rows(matrix, room_for_sums=False)
            codes = signed.view(np.uint8)
            codes ^= 128
            weights = [graph.weight(f"{name}.weight", codes), graph.weight(f"{name}.scales", scales)]
            weights.append(graph.shared_weight("middle", np.array(128, np.uint8)))
            return graph.node("DynamicQuantizeMatMul", [source, *weights], name, domain=CONTRIB)
        case Half():
            narrowed = graph.node("Cast", [source], f"{name}.input", to=TensorProto.FLOAT16)
            weight = graph.weight(f"{name}.weight", to_half(name, matrix.T))
            product = graph.node("MatMul", [narrowed, weight], f"{name}.fp16")
            return graph.node("Cast", [product], name, to=TensorProto.FLOAT)
    return graph.node("MatMul", [source, graph.weight(f"{name}.weight", matrix.T)], name)


def to_half(name: str, matrix: Floats) -> NDArray[np.float16]:
    if max(matrix.max(), -matrix.min()) > np.finfo(np.float16).max:
        raise ConversionError(f"The weights of {name} are too large for fp16. Choose another precision.")
    return matrix.astype(np.float16, order="C")


def project_uneven(
    graph: GraphWriter,
    name: str,
    source: str,
    matrix: Floats,
    stored_as: Format,
    inputs: Floats | None = None,
) -> str:
    """`project`, for inputs whose size differs much from one position to the next."""
    if not isinstance(stored_as, Rows):
        return project(graph, name, source, matrix, stored_as, inputs)
    # The kernel rounds a whole pass to one scale, so a vast position would erase the others.
    ones = graph.shared_weight(f"ones.{matrix.shape[1]}", np.ones(matrix.shape[1], np.float32))
    even, gain = f"{name}.even", f"{name}.gain"
    graph.node("SimplifiedLayerNormalization", [source, ones], even, gain, epsilon=1e-12)
    return graph.node("Div", [project(graph, f"{name}.of_even", even, matrix, stored_as), gain], name)


def _multiply_blocks(graph: GraphWriter, name: str, source: str, matrix: Quantized) -> str:
    packed = graph.weight(f"{name}.weight", matrix.packed)
    return graph.node(
        "MatMulNBits",
        [source, packed, graph.weight(f"{name}.scales", matrix.scales)],
        name,
        domain=CONTRIB,
        K=matrix.columns,
        N=len(matrix.scales),
        bits=matrix.blocks.stored_bits,
        block_size=matrix.blocks.size,
        accuracy_level=INT8_ACTIVATIONS,
    )


def rotate(graph: GraphWriter, source: str, columns: int) -> str:
    """The half of `balance` that cannot be folded into weights."""
    rotation = rotation_for(columns)
    groups = graph.node("Reshape", [source, graph.integers([0, -1, len(rotation)])], f"{source}.groups")
    matrix = graph.shared_weight(f"rotation.{len(rotation)}", rotation)
    mixed = graph.node("MatMul", [groups, matrix], f"{source}.mixed")
    return graph.node("Reshape", [mixed, graph.integers([0, -1, columns])], f"{source}.rotated")
