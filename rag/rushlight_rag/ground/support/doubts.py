"""Why an answer that the sources bear out may still be no answer to the question."""

import math
from collections.abc import Sequence

from rushlight_rag.ground.support.claim import Claim
from rushlight_rag.ground.support.lines import Line, Reading
from rushlight_rag.ground.support.other_file import passed_over
from rushlight_rag.ground.support.second_opinion import Chances, SecondOpinion
from rushlight_rag.ground.support.topic import Topic
from rushlight_rag.ground.support.wanted import lacking

# The log odds that an answer is right, from a logistic model.
_AT_FIRST, _PER_SHARE_OF_SOURCES, _PER_LOG_CHANCE_IN_QUOTE, _PER_LOGIT_OF_A_NEAR_MISS = (
    -0.47,
    2.27,
    0.1,
    -0.15,
)
_LEAST_CHANCE = 1e-3
_LEAST_LOG_ODDS = -0.5  # The extractor errs too, so the odds must be against.
_LEAST_FITTING_LOGIT = -4.0


class Doubts:
    def __init__(self, readings: Sequence[Reading], topic: Topic, opinion: SecondOpinion) -> None:
        self._readings = readings
        self._lines = [line for reading in readings for line in reading.lines]
        self._topic = topic
        self._opinion = opinion

    def of(self, answer: Claim, drawn_on: Sequence[Line]) -> str | None:
        if answer.terms <= answer.asked.terms and self._topic.is_open:
            return "This only repeats the question."
        if wanted := lacking(answer):
            return f"The question asks for {wanted}, and this gives none."
        if title := passed_over(answer, drawn_on, self._readings):
            return f"The question is on the subject of “{title}”, and this is on another."
        in_quote = self._opinion.on_lines(answer, drawn_on)
        if in_quote and (in_sources := self._opinion.on_sources(answer, self._lines)):
            if _log_odds(in_sources, in_quote, self._topic.best_logit(drawn_on) or 0.0) < _LEAST_LOG_ODDS:
                # Its own answer is often wrong too, so that is not named.
                return "The sources have this, but a second reading of them finds another answer, or none."
            return None
        # With two hops, the line that fits the question only leads to the one with the answer.
        likeliest = [line for line in self._lines if line.is_a_key]
        logits = [
            fit for lines in (drawn_on, likeliest) if (fit := self._topic.best_logit(lines)) is not None
        ]
        if max(logits, default=0.0) < _LEAST_FITTING_LOGIT:
            return "The sources have this, but no part of them fits the question."
        return None


def _log_odds(in_sources: Chances, in_quote: Chances, logit: float) -> float:
    """The extractor misses many a reworded answer. But none in a line that fits well is a near miss."""
    if in_sources.none is None and in_quote.none is None:
        in_quote = in_sources  # One that must always answer finds the answer in any line that it is left.
    return (
        _AT_FIRST
        + _PER_SHARE_OF_SOURCES * (in_sources.same and in_sources.same / (in_sources.same + in_sources.other))
        + _PER_LOG_CHANCE_IN_QUOTE * math.log(in_quote.same + _LEAST_CHANCE)
        + _PER_LOGIT_OF_A_NEAR_MISS * (in_quote.none or 0.0) * max(logit, 0.0)
    )
