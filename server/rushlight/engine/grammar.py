"""Holds sampling to a grammar, token by token. llguidance is imported on first use, in the worker."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rushlight.device.allocator import return_freed_memory
from rushlight.engine.messages import Constraint
from rushlight.errors import RushlightError

if TYPE_CHECKING:
    from llguidance import LLMatcher, LLTokenizer

_REMEMBERED_TEXTS = 64


class Guide:
    """Follows one reply through its grammar."""

    def __init__(self, matcher: "LLMatcher", tokenizer: "LLTokenizer", digit_tokens: list[int]) -> None:
        self._matcher = matcher
        self._tokenizer = tokenizer
        self.tokenize = lru_cache(_REMEMBERED_TEXTS)(tokenizer.tokenize_bytes)
        self.digit_tokens = digit_tokens  # those that begin with one

    @property
    def can_end(self) -> bool:
        return self._matcher.is_accepting()

    @property
    def finished(self) -> bool:
        """Nothing but a stop token can follow."""
        return self._matcher.is_stopped() and self._matcher.is_accepting()

    def mask(self, logits: NDArray[np.float32]) -> None:
        """Sets the logit of each token that cannot come next to minus infinity."""
        bits = np.frombuffer(self._matcher.compute_bitmask(), np.uint8)
        self._check()
        logits[np.unpackbits(bits, count=len(logits), bitorder="little") == 0] = -np.inf

    def accept(self, token: int) -> None:
        self._matcher.consume_token(token)
        self._check()

    def forced(self) -> list[int]:
        """The tokens that must come next. They are not accepted yet."""
        tokens = self._matcher.compute_ff_tokens()
        self._check()
        return tokens

    def valid_prefix(self, tokens: Sequence[int]) -> int:
        """How many of `tokens` could come next."""
        count = self._matcher.validate_tokens(list(tokens))
        self._check()
        return count

    def allows(self, text: bytes) -> bool:
        tokens = self.tokenize(text)
        return self.valid_prefix(tokens) == len(tokens)

    def spelling(self, token: int) -> bytes:
        return self._tokenizer.decode_bytes([token])

    def _check(self) -> None:
        if self._matcher.is_error():
            raise _unenforceable(self._matcher.get_error())


class Grammars:
    """Compiles grammars for one model's tokens."""

    def __init__(self, tokenizer_path: Path, vocab_size: int, stop_tokens: Sequence[int]) -> None:
        from llguidance import LLTokenizer, TokenizerWrapper

        tokens = _TextTokens(tokenizer_path, vocab_size, stop_tokens)
        self._digit_tokens = [token for token, text in enumerate(tokens.tokens) if text[:1].isdigit()]
        return_freed_memory()
        self._tokenizer = LLTokenizer(TokenizerWrapper(tokens), eos_token=list(stop_tokens))

    def start(self, constraint: Constraint) -> Guide:
        from llguidance import LLMatcher, LLParserLimits

        # A verbose error would quote the answer so far.
        limits = LLParserLimits(verbose_errors=False)
        matcher = LLMatcher(self._tokenizer, constraint.grammar, log_level=0, limits=limits)
        if matcher.is_error():
            raise _unenforceable(matcher.get_error())
        return Guide(matcher, self._tokenizer, self._digit_tokens)


class _TextTokens:
    """A model's tokens, where all that survive decoding count as text.

    Left alone, llguidance takes Qwen's `<tool_call>` token for special, and its spelling for something else.
    The reply's parser sees only text, so the grammar must not tell them apart either.
    """

    bos_token_id = None

    def __init__(self, tokenizer_path: Path, vocab_size: int, stop_tokens: Sequence[int]) -> None:
        from llguidance import LLTokenizer

        source = tokenizer_path.read_text("utf-8")
        plain = {token["id"] for token in json.loads(source).get("added_tokens", ()) if not token["special"]}
        self._native = LLTokenizer(source, eos_token=list(stop_tokens), slices=[])
        known = range(min(vocab_size, self._native.vocab_size))
        self.eos_token_id = stop_tokens[0]
        self.tokens = [self._native.decode_bytes([token]) for token in known]
        self.tokens += [b""] * (vocab_size - len(known))  # An embedding may have more rows than tokens.
        self._special = {*filter(self._native.is_special_token, known)} - plain | {*stop_tokens}
        self.special_token_ids = sorted(self._special)

    def __call__(self, text: bytes) -> list[int]:
        """Tokenises forced text. A special token that a schema happens to name is spelled out."""
        tokens: list[int] = []
        for token in self._native.tokenize_bytes(text):
            spelled = token in self._special
            tokens += self._native.greedy_tokenize(self.tokens[token].decode()) if spelled else [token]
        return tokens


def _unenforceable(error: str) -> RushlightError:
    reason = error.partition("\n")[0].removesuffix("<non-verbose/>").strip()
    return RushlightError("invalid_schema", f"The schema cannot be enforced ({reason}). Simplify it.")
