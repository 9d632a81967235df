"""Cross-encoders, which read a query and a passage together."""

from rushlight_rag.encode.pairs import Pairs
from rushlight_rag.encode.session import Session


class Reranker:
    def __init__(self, session: Session, window: int) -> None:
        """`window` is the most tokens in one pass."""
        self._session = session
        self._pairs = Pairs(session, window)

    def count_tokens(self, text: str) -> int:
        return len(self._session.tokens(text))

    def score(self, query: str, passage: str) -> float:
        """The model's logit: higher is more relevant. A long passage scores as its best window does."""
        windows = self._pairs.windows(self._session.tokens(query), self._session.tokens(passage))
        return max(float(output[0, 0]) for _, output in windows)
