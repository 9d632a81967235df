"""An onnxruntime-genai Generator driven as a forward function. Only the worker process imports this."""

import json
from collections.abc import Sequence
from contextlib import chdir
from typing import Any

import numpy as np
import onnxruntime_genai as og

from rushlight.device.kernels import LIBRARY
from rushlight.engine.forward import Forward, Logits
from rushlight.engine.messages import Load
from rushlight.errors import RushlightError

_TAIL_OUTPUT = "tail_logits"
_TAIL_ROWS = 16
_FUSED_ROWS = 32


def open_forward(load: Load) -> Forward:
    return FusedForward(load) if load.fused else GenaiForward(load)


class FusedForward:
    """On our own kernels. The operator holds the KV cache, which therefore lives and dies with the Model."""

    max_rows = _FUSED_ROWS
    can_rewind = True
    can_snapshot = False
    rounds_alike = True

    def __init__(self, load: Load) -> None:
        _, self.vocab_size, self.end_tokens = _describe(load)
        self._load = load
        self._rows = np.ones(1, np.int64)  # The Generator borrows it, so it can change between passes.
        self._generator: Any = None
        self.append([0], 1)  # The first pass checks the weights, and maps them.
        self.rewind(0)

    def append(self, tokens: Sequence[int], rows: int) -> Logits:
        generator = self._live_generator()
        self._rows[0] = rows
        generator.append_tokens(np.array(tokens, dtype=np.int32))
        logits: Logits = generator.get_output(_TAIL_OUTPUT)[0]
        return logits

    def rewind(self, length: int) -> None:
        self._live_generator().rewind_to(length)

    def snapshot(self) -> None:
        raise NotImplementedError("It can rewind to any position.")

    def release(self) -> None:
        self._generator = None

    def _live_generator(self) -> Any:
        if self._generator is None:
            options = {
                "custom_ops_library": str(LIBRARY),
                "intra_op_num_threads": 1,  # The operator has its own.
                "rushlight.threads": str(self._load.threads),
            }
            # The runtime loads a library only from the model's folder or the working one.
            with chdir(LIBRARY.parent):
                model = og.Model(_configure(self._load, options))
            self._generator = _new_generator(model, self._load.context_tokens)
            self._generator.set_model_input("rows", self._rows)
        return self._generator


class GenaiForward:
    """On stock operators."""

    rounds_alike = False

    def __init__(self, load: Load) -> None:
        decoder, self.vocab_size, self.end_tokens = _describe(load)
        self._context_tokens = load.context_tokens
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

    def release(self) -> None:
        self._generator = None

    def _live_generator(self) -> Any:
        if self._generator is None:
            self._generator = _new_generator(self._model, self._context_tokens)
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
