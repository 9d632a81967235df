"""An onnxruntime-genai Generator driven as a forward function. Only the worker process imports this."""

import json
from collections.abc import Sequence
from contextlib import chdir
from copy import copy
from typing import Any, Self

import numpy as np
import onnxruntime_genai as og

from rushlight.device.kernels import LIBRARY, segment_bytes
from rushlight.engine.forward import Forward, Logits
from rushlight.engine.messages import Load
from rushlight.engine.segments import SEGMENT_TOKENS, Segments
from rushlight.errors import RushlightError

_TAIL_OUTPUT = "tail_logits"
_TAIL_ROWS = 16


def open_forward(load: Load) -> Forward:
    return FusedForward(load) if load.fused else GenaiForward(load)


class FusedForward:
    """On our own kernels, where one Generator runs every sequence."""

    max_rows = _TAIL_ROWS
    can_rewind = True
    can_snapshot = False
    can_share = True
    rounds_alike = True
    block_tokens = SEGMENT_TOKENS

    def __init__(self, load: Load) -> None:
        decoder, self.vocab_size, self.end_tokens = _describe(load)
        self._operator = _Operator(load)
        sizes = (decoder[name] for name in ("num_hidden_layers", "num_key_value_heads", "head_size"))
        self._segments = Segments(segment_bytes(*sizes))
        self.append([0], 1)  # The first pass checks the weights, and maps them.
        self.rewind(0)

    @property
    def blocks(self) -> Sequence[object]:
        return self._segments.held

    def append(self, tokens: Sequence[int], rows: int) -> Logits:
        self._segments.make_writable(len(tokens))
        logits = self._operator.run(self._segments, tokens, rows)
        self._segments.length += len(tokens)
        return logits

    def rewind(self, length: int) -> None:
        self._segments.rewind(length)

    def snapshot(self) -> None:
        raise NotImplementedError("It can rewind to any position.")

    def branch(self, length: int) -> Self:
        other = copy(self)
        other._segments = self._segments.branch(length)
        return other

    def release(self) -> None:
        self.rewind(0)


class _Operator:
    """The Generator holds only the latest pass. The operator learns the position from `_sequence`."""

    def __init__(self, load: Load) -> None:
        self._context_tokens = load.context_tokens
        # The runtime borrows both arrays, so they can change between passes. This is decoder.h's Sequence.
        self._sequence = np.zeros(4 + load.context_tokens // SEGMENT_TOKENS, np.uintp)
        self._rows = np.ones(1, np.int64)
        options = {
            "custom_ops_library": str(LIBRARY),
            "intra_op_num_threads": 1,  # The operator has its own.
            "enable_cpu_mem_arena": False,  # It would keep room for every size of logits.
            "rushlight.threads": str(load.threads),
            "rushlight.sequence": str(self._sequence.ctypes.data),
        }
        # The runtime loads a library only from the model's folder or the working one.
        with chdir(LIBRARY.parent):
            self._model = og.Model(_configure(load, options))
        self._generator: Any = None

    def run(self, segments: Segments, tokens: Sequence[int], rows: int) -> Logits:
        generator, self._generator = self._generator, None  # After a native error, it is not used again.
        if generator is None:
            generator = _new_generator(self._model, self._context_tokens)
            generator.set_model_input("rows", self._rows)
        addresses = [segment.address for segment in segments.held]
        fields = [segments.length, segments.segment_bytes, len(addresses), *addresses]
        self._sequence[: len(fields)], self._rows[0] = fields, rows
        generator.append_tokens(np.array(tokens, dtype=np.int32))
        logits: Logits = generator.get_output(_TAIL_OUTPUT)[0]
        generator.rewind_to(0)
        self._generator = generator
        return logits


class GenaiForward:
    """On stock operators, where each sequence has a Generator, which holds a whole context's memory."""

    can_share = False
    rounds_alike = False

    def __init__(self, load: Load) -> None:
        decoder, self.vocab_size, self.end_tokens = _describe(load)
        self.block_tokens = load.context_tokens
        config = _configure(load, {"intra_op_num_threads": load.threads})
        if graph := load.graph and load.graph.read_bytes():
            config.add_model_data(decoder["filename"], graph)
        self._model = og.Model(config)
        self._generator: Any = None

        self.can_snapshot = load.hybrid
        # A sliding window refuses to rewind once it has overflowed, which a short probe cannot see.
        windowed = "sliding_window" in decoder
        self.can_rewind = not load.hybrid and not windowed and self._rewinds_faithfully()
        self.max_rows = _TAIL_ROWS if self._has_tail() else 1

    @property
    def blocks(self) -> Sequence[object]:
        return () if self._generator is None else (self._generator,)

    def append(self, tokens: Sequence[int], rows: int) -> Logits:
        generator = self._live_generator()
        if rows > 1 and len(tokens) > _TAIL_ROWS:  # A longer pass computes its last position's logits alone.
            generator.append_tokens(np.array(tokens[:-rows], dtype=np.int32))
            tokens = tokens[-rows:]
        generator.append_tokens(np.array(tokens, dtype=np.int32))
        logits: Logits = generator.get_output(_TAIL_OUTPUT) if rows > 1 else generator.get_logits()
        return logits.reshape(-1, self.vocab_size)[-rows:]

    def rewind(self, length: int) -> None:
        if length == 0 and not (self.can_rewind or self.can_snapshot):
            self.release()
        else:
            self._live_generator().rewind_to(length)

    def snapshot(self) -> None:
        self._live_generator().snapshot_state()

    def branch(self, length: int) -> Self:
        assert not length, "The runtime cannot copy a KV cache."
        other = copy(self)
        other._generator = None
        return other

    def release(self) -> None:
        self._generator = None

    def _live_generator(self) -> Any:
        if self._generator is None:
            self._generator = _new_generator(self._model, self.block_tokens)
            if self.can_snapshot:
                # In a hybrid's very first pass, token 0 is taken for an image placeholder.
                self._generator.append_tokens(np.array([1], dtype=np.int32))
                self._generator.rewind_to(0)
        return self._generator

    def _rewinds_faithfully(self) -> bool:
        """Some model types accept a rewind and reset nothing."""
        self.append([1], 1)
        expected = self.append([2], 1).copy()
        try:
            self._generator.rewind_to(1)
            faithful = np.allclose(self.append([2], 1), expected, atol=1e-4)
            self._generator.rewind_to(0)
        except RuntimeError:
            faithful = False
        if not faithful:
            self.release()
        return faithful

    def _has_tail(self) -> bool:
        self.append([1], 1)
        try:
            self._generator.get_output(_TAIL_OUTPUT)
        except RuntimeError:
            return False
        finally:
            self.rewind(0)
        return True


def require_provider(provider: str) -> None:
    if provider == "cuda" and not og.is_cuda_available():
        raise RushlightError(
            "unsupported_runtime",
            "This build of onnxruntime-genai has no cuda provider. "
            "Install onnxruntime-genai-cuda, or set engine.provider to cpu.",
        )


def _describe(load: Load) -> tuple[dict[str, Any], int, frozenset[int]]:
    """The decoder's settings, the size of the vocabulary, and the tokens that end a turn."""
    described = json.loads((load.folder / "genai_config.json").read_bytes())["model"]
    ends = described["eos_token_id"]
    return (
        described["decoder"],
        described["vocab_size"],
        frozenset(ends if isinstance(ends, list) else [ends]),
    )


def _new_generator(model: Any, context_tokens: int) -> Any:
    parameters = og.GeneratorParams(model)
    parameters.set_search_options(max_length=context_tokens, batch_size=1, num_beams=1)
    return og.Generator(model, parameters)


def _configure(load: Load, session_options: dict[str, Any]) -> Any:
    config = og.Config(str(load.fused or load.folder))
    config.clear_providers()
    require_provider(load.provider)
    if load.provider != "cpu":
        config.append_provider(load.provider)
    ours = {
        # A pass that ends in the pad token returns the wrong row, and pad is often the end-of-turn token.
        "pad_token_id": -1,
        "decoder": {"session_options": session_options},
    }
    config.overlay(json.dumps({"model": ours}))
    config.overlay(json.dumps(load.overlay))
    return config
