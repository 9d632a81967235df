"""An onnxruntime-genai Generator driven as a forward function. Only the worker process imports this."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnxruntime_genai as og

from rushlight.engine.forward import Logits
from rushlight.engine.messages import Load
from rushlight.errors import RushlightError

_TAIL_OUTPUT = "tail_logits"
_TAIL_ROWS = 16


class GenaiForward:
    def __init__(self, load: Load) -> None:
        described = json.loads((load.folder / "genai_config.json").read_bytes())["model"]
        end_tokens = described["eos_token_id"]
        self.vocab_size: int = described["vocab_size"]
        self.end_tokens = frozenset(end_tokens if isinstance(end_tokens, list) else [end_tokens])
        self._context_tokens = load.context_tokens
        graph = load.graph.read_bytes() if load.graph else None
        self._model = og.Model(_configure(load, described["decoder"]["filename"], graph))
        self._generator: Any = None

        self.can_snapshot = load.hybrid
        # A sliding window refuses to rewind once it has overflowed, which a short probe cannot see.
        windowed = "sliding_window" in described["decoder"]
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
            parameters = og.GeneratorParams(self._model)
            parameters.set_search_options(max_length=self._context_tokens, batch_size=1, num_beams=1)
            self._generator = og.Generator(self._model, parameters)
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


def _configure(load: Load, graph_name: str, graph: bytes | None) -> Any:
    config = og.Config(str(load.folder))
    config.clear_providers()
    require_provider(load.provider)
    if load.provider != "cpu":
        config.append_provider(load.provider)
    if graph:
        config.add_model_data(graph_name, graph)
    ours = {
        # A pass that ends in the pad token returns the wrong row, and pad is often the end-of-turn token.
        "pad_token_id": -1,
        "decoder": {"session_options": {"intra_op_num_threads": load.threads}},
    }
    config.overlay(json.dumps({"model": ours}))
    config.overlay(json.dumps(load.overlay))
    return config
