"""KL divergence from fp32, and how often the top token is the same, on the second half of 512-token windows.

    python -m benchmarks.quality --data wiki.test.raw --reference FP32_BUNDLE --cache DIR BUILD...

A build is a stored model's `fused-1` folder, its `files` for stock operators, or a GGUF file. The last needs
llama-cpp-python; once the cache is filled, that and numpy are all that scoring one needs.
"""

import argparse
import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

WINDOW = 512
UNSCORED = 256  # Read first as a prompt would be, so that every scored position has context.
TAIL = 16

# From a window's tokens, the logits at each position after the unscored ones.
Scorer = Callable[[list[int]], np.ndarray]


def bundle_scorer(folder: Path, threads: int) -> Scorer:
    from rushlight.engine.genai import open_forward
    from rushlight.engine.messages import Load

    folder = folder.resolve()
    is_fused = (folder / "sizes.json").is_file()
    model = open_forward(Load(folder, None, 2 * WINDOW, threads, fused=folder if is_fused else None))

    def score(tokens: list[int]) -> np.ndarray:
        model.append(tokens[:UNSCORED], 1)
        rows = [model.append(tokens[start : start + TAIL], TAIL) for start in range(UNSCORED, WINDOW, TAIL)]
        model.rewind(0)
        return np.concatenate(rows)

    return score


def gguf_scorer(file: Path, threads: int) -> Scorer:
    from llama_cpp import Llama

    model = Llama(
        str(file), n_ctx=WINDOW, n_threads=threads, n_threads_batch=threads, logits_all=True, verbose=False
    )

    def score(tokens: list[int]) -> np.ndarray:
        model.reset()
        model.eval(tokens)
        return model.scores[UNSCORED:WINDOW].copy()

    return score


def reference_windows(options: argparse.Namespace) -> list[Path]:
    """A file for each window, with its tokens and the reference's logits. Each is computed once."""
    text = options.data.read_text(encoding="utf-8")
    key = hashlib.sha256(f"{options.reference.resolve()}\n{text}".encode()).hexdigest()[:12]
    files = [options.cache / f"{key}-{index}-of-{options.windows}.npz" for index in range(options.windows)]
    if all(file.exists() for file in files):
        return files
    from tokenizers import Tokenizer

    tokens = Tokenizer.from_file(str(options.reference / "tokenizer.json")).compile().encode(text).ids
    stride = len(tokens) // options.windows  # Spread over the text, and so over its subjects.
    if stride < WINDOW:
        raise SystemExit(f"{options.data} has {len(tokens)} tokens, too few for {options.windows} windows.")
    score = bundle_scorer(options.reference, options.threads)
    options.cache.mkdir(parents=True, exist_ok=True)
    for index, file in enumerate(files):
        if not file.exists():
            window = tokens[index * stride :][:WINDOW]
            np.savez(file, tokens=window, logits=score(window))
    return files


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True, dtype=np.float64))


def compare(score: Scorer, windows: list[Path]) -> dict[str, float]:
    divergences, agreements = [], []
    for file in windows:
        with np.load(file) as window:
            expected, found = log_softmax(window["logits"]), log_softmax(score(window["tokens"].tolist()))
        divergences.extend((np.exp(expected) * (expected - found)).sum(axis=-1))
        agreements.extend(expected.argmax(axis=-1) == found.argmax(axis=-1))
    return {
        "positions": len(divergences),
        "kl": round(float(np.mean(divergences)), 5),
        "kl_standard_error": round(float(np.std(divergences) / len(divergences) ** 0.5), 5),
        "same_top_token": round(float(np.mean(agreements)), 4),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("builds", nargs="*", type=Path)
    parser.add_argument("--data", type=Path, required=True, help="a plain text file")
    parser.add_argument("--reference", type=Path, required=True, help="the model's :fp32 bundle")
    parser.add_argument("--cache", type=Path, required=True, help="a folder for the reference's logits")
    parser.add_argument("--windows", type=int, default=4)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    options = parser.parse_args()
    windows = reference_windows(options)
    for build in options.builds:
        scorer = gguf_scorer if build.suffix == ".gguf" else bundle_scorer
        print(
            json.dumps({"build": str(build), **compare(scorer(build, options.threads), windows)}), flush=True
        )


if __name__ == "__main__":
    main()
