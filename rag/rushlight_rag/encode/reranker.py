"""Cross-encoders, which read a query and a passage together."""

from rushlight_rag.encode.session import Session
from rushlight_rag.errors import InputTooLongError


class Reranker:
    def __init__(self, session: Session, window: int) -> None:
        """`window` is the most tokens in one pass."""
        self._session = session
        # A sample pair shows what the tokenizer puts around two texts, and the type that it gives each.
        sample, pair = session.tokens("a"), session.tokenizer.encode(("a", "a"))
        self._frame: list[tuple[int | None, int]] = [
            (None if token in sample else token, kind)
            for token, kind in zip(pair.ids, pair.type_ids, strict=True)
            if token not in sample[:-1]
        ]
        self._room = window - sum(token is not None for token, _ in self._frame)

    def count_tokens(self, text: str) -> int:
        return len(self._session.tokens(text))

    def score(self, query: str, passage: str) -> float:
        """The model's logit: higher is more relevant. A long passage scores as its best window does."""
        asked, told = self._session.tokens(query), self._session.tokens(passage)
        if len(asked) > self._room // 2:
            raise InputTooLongError("The query", len(asked), self._room // 2, "tokens")
        size = self._room - len(asked)
        starts = range(0, max(len(told) - size // 4, 1), size - size // 4) if len(told) > size else [0]
        return max(self._score(asked, told[start : start + size]) for start in starts)

    def _score(self, *texts: list[int]) -> float:
        parts = iter(texts)
        pairs = [
            (token, kind)
            for framing, kind in self._frame
            for token in (next(parts) if framing is None else [framing])
        ]
        return float(self._session.run(*zip(*pairs, strict=True))[0, 0])
