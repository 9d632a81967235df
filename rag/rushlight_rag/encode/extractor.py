"""Extractors, which mark the words of a passage that answer a question."""

import numpy as np

from rushlight_rag.encode.pairs import Pairs
from rushlight_rag.encode.session import Session

_LONGEST_ANSWER = 26  # Tokens.
_MOST_ANSWERS = 30


class Extractor:
    def __init__(self, session: Session, window: int) -> None:
        """`window` is the most tokens in one pass."""
        self._session = session
        self._pairs = Pairs(session, window)

    def answers(self, question: str, passage: str) -> list[tuple[str, float]]:
        """The likeliest stretches, best first, each with its chance. The last is empty: no answer at all."""
        if not (told := self._session.tokens(passage)):
            return []
        logits, for_none = dict[tuple[int, int], float](), list[float]()
        for part, output in self._pairs.windows(self._session.tokens(question), told):
            for_none.append(float(output[0].sum()))  # SQuAD 2 teaches it to point at the first token.
            opens, closes = output[: len(output) - self._pairs.closing_tokens][-len(part) :].T
            for first in np.argsort(-opens)[:_MOST_ANSWERS]:
                for last in range(first, min(first + _LONGEST_ANSWER, len(part))):
                    span, logit = (part[first], part[last] + 1), float(opens[first] + closes[last])
                    logits[span] = max(logits.get(span, logit), logit)
        best = sorted(logits, key=lambda span: -logits[span])[:_MOST_ANSWERS]
        stretches = [self._session.tokenizer.decode(told[start:end]).strip() for start, end in best]
        scores = np.array([*(logits[span] for span in best), min(for_none)])
        odds = np.exp(scores - scores.max())
        *chances, none = map(float, odds / odds.sum())
        # A stretch of white space would pass for the last.
        return [*(found for found in zip(stretches, chances, strict=True) if found[0]), ("", none)]
