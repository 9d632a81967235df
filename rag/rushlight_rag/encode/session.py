"""An encoder's graph and its tokenizer."""

import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rushlight_rag.encode.card import LONG_PASS_TOKENS


class Session:
    """Runs each call on the calling thread alone, and releases the GIL: use threads to use more cores.

    Texts are never batched. That would be no faster, and padding changes an int8 model's vectors.
    """

    def __init__(self, folder: Path, graph: str, admit_long_pass: Callable[[int], None]) -> None:
        """`admit_long_pass` is told the tokens of a pass over `LONG_PASS_TOKENS`, and may refuse it."""
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # No pool, so no thread spins against the language model.
        options.enable_mem_pattern = False  # It would keep a plan for every length of text.
        self._graph = onnxruntime.InferenceSession(
            str(folder / graph), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [wanted.name for wanted in self._graph.get_inputs()]
        self._admit_long_pass = admit_long_pass
        self._long_pass = threading.Lock()
        self._giving_back = onnxruntime.RunOptions()
        self._giving_back.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding = None
        tokenizer.truncation = None
        self.tokenizer = tokenizer.compile()

    def tokens(self, text: str) -> list[int]:
        """With no start or end token, and with a special token's spelling read as text."""
        # JSON can carry half a surrogate pair, which the tokenizer refuses.
        text = text.encode(errors="replace").decode()
        return list(self.tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids)

    def run(self, token_ids: Sequence[int], type_ids: Sequence[int] | None = None) -> NDArray[np.float32]:
        """The graph's output, as a row for each token, or as one row if it pools them itself."""
        ids = np.array([token_ids], np.int64)
        types = np.zeros_like(ids) if type_ids is None else np.array([type_ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": types}
        inputs = {name: known[name] for name in self._inputs}
        if len(token_ids) <= LONG_PASS_TOKENS:
            outputs = self._graph.run(None, inputs)
        else:
            with self._long_pass:
                self._admit_long_pass(len(token_ids))
                outputs = self._graph.run(None, inputs, self._giving_back)
        rows: NDArray[np.float32] = outputs[0][0]
        return rows
