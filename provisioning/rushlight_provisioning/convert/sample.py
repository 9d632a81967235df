"""The text that a conversion is fitted to: a few openings, which the model itself may continue."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from .architecture import Architecture
from .errors import ConversionError

Tokens = NDArray[np.int64]  # [sequences, positions]

OPENINGS = (
    "The harbour town grew quickly after 1846, when the railway",
    "user\nMy bread comes out flat every time. What am I doing wrong?\nassistant\n",
    'def read_rows(path: str) -> list[dict]:\n    """Return',
    "Abstract. We measured how soil temperature affects",
    '{"order": 1042, "customer": {"name": "',
    "She had not meant to open the letter, but",
    "To solve 3x + 7 = 22, first",
    "Die Stadt liegt am Ufer eines Sees und",
    "The council voted on Tuesday to",
    "user\nSummarise this: The tenant must give 30 days' notice.",
    "## Installation\n\n1. Download",
    "长城是中国古代的",
    "Patients with high blood pressure are often",
    "Her second album, released in",
    "Le musée est ouvert tous les jours, sauf",
    "In the final, the visiting team",
)
POSITIONS = 256
SEQUENCES_AT_ONCE = 8  # More would be no faster, and their KV cache is the largest thing in memory.
TEMPERATURE = 0.9


def encode_openings(tokenizer_path: Path, model: Architecture) -> list[list[int]]:
    try:
        tokenizer = Tokenizer.from_file(str(tokenizer_path)).compile()
        encoded = [tokenizer.encode(text, padding=None, truncation=None).ids for text in OPENINGS]
    except Exception as error:  # The library raises nothing narrower.
        raise ConversionError(
            f"tokenizer.json cannot be used: {error}. Copy it again; in a git clone, run `git lfs pull`."
        ) from error
    return [[token for token in tokens if token < model.vocab] or [0] for tokens in encoded]


def join_openings(openings: list[list[int]], model: Architecture) -> Tokens:
    """One short sequence, which is enough to tell loud channels from quiet ones."""
    return np.concatenate(openings)[None, : min(POSITIONS, model.context)]


def continue_openings(
    graph: Path, model: Architecture, openings: list[list[int]], report: Callable[[float], None]
) -> Tokens:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    random = np.random.default_rng(0)
    tokens = np.zeros((len(openings), min(POSITIONS, model.context)), np.int64)
    for first in range(0, len(tokens), SEQUENCES_AT_ONCE):
        batch = tokens[first : first + SEQUENCES_AT_ONCE]
        binding = session.io_binding()
        for name in (f"{index}.{part}" for index in range(model.layers) for part in ("key", "value")):
            empty = np.zeros((len(batch), model.kv_heads, batch.shape[1], model.head_size), np.float16)
            cache = onnxruntime.OrtValue.ortvalue_from_numpy(empty)
            binding.bind_ortvalue_input(f"past_key_values.{name}", cache)
            binding.bind_ortvalue_output(f"present.{name}", cache)
        for position in range(batch.shape[1]):
            report((first + len(batch) * position / batch.shape[1]) / len(tokens))
            if position:
                batch[:, position] = _draw(_step(session, binding, batch[:, :position], model), random)
            for sequence, opening in zip(batch, openings[first:], strict=False):
                if position < len(opening):
                    sequence[position] = opening[position]
    return tokens


def _step(session: Any, binding: Any, tokens: Tokens, model: Architecture) -> NDArray[np.float32]:
    logits = np.empty((len(tokens), 1, model.vocab), np.float32)
    last, mask = tokens[:, -1:].copy(), np.ones(tokens.shape, np.int64)
    binding.bind_cpu_input("input_ids", last)
    binding.bind_cpu_input("attention_mask", mask)
    binding.bind_output("logits", "cpu", 0, np.float32, logits.shape, logits.ctypes.data)
    session.run_with_iobinding(binding)
    return logits[:, 0]


def _draw(logits: NDArray[np.float32], random: np.random.Generator) -> NDArray[np.int64]:
    weights = np.exp((logits - logits.max(axis=1, keepdims=True)) / TEMPERATURE)
    totals = weights.cumsum(axis=1, dtype=np.float64)
    drawn: NDArray[np.int64] = (totals < totals[:, -1:] * random.random((len(logits), 1))).sum(axis=1)
    return drawn
