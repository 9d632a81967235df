"""Holds the texts of an embeddings request to the model's window, by refusing or by cutting them."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from rushlight.errors import RushlightError
from rushlight_rag.encode.embedder import Embedder

# The tokenizer reads no word longer than this, so the rest of a longer text is never tokenised.
_MOST_CHARACTERS_PER_TOKEN = 100


@dataclass(frozen=True)
class FittedInputs:
    texts: list[str]
    tokens: int
    cut: list[int]  # the indexes of the texts that lost their end


def fit_inputs(embedder: Embedder, texts: Sequence[str], *, truncate: bool) -> FittedInputs:
    """Blocks. Without `truncate`, a text over the window is `context_length_exceeded`."""
    kept = [_beginning_that_fits(embedder, text) for text in texts] if truncate else list(texts)
    tokens = sum(_count_within_window(embedder, text, index) for index, text in enumerate(kept))
    return FittedInputs(kept, tokens, [at for at, text in enumerate(texts) if len(kept[at]) < len(text)])


def _beginning_that_fits(embedder: Embedder, text: str) -> str:
    def overflows(length: int) -> bool:
        return embedder.count_tokens(text[:length]) > embedder.window

    text = text[: embedder.window * _MOST_CHARACTERS_PER_TOKEN]
    fitting, length = 0, embedder.window
    while not overflows(length):
        if length >= len(text):
            return text
        fitting, length = length, 2 * length
    return text[: bisect_left(range(length), True, lo=fitting + 1, key=overflows) - 1]


def _count_within_window(embedder: Embedder, text: str, index: int) -> int:
    longest = embedder.window * _MOST_CHARACTERS_PER_TOKEN
    tokens = embedder.count_tokens(text[:longest])
    if tokens > embedder.window or len(text) > longest:
        size = f"{tokens} tokens" if len(text) <= longest else f"{len(text)} characters"
        raise RushlightError(
            "context_length_exceeded",
            f"The prompt is too long: input[{index}] has {size}, and {embedder.spec.name} reads "
            f'{embedder.window} tokens. Split the text, or set embeddings.truncation to "auto" to cut it.',
            param=f"input[{index}]",
            details={"prompt_tokens": tokens, "context_tokens": embedder.window},
        )
    return tokens
