"""Why an answer that the sources bear out may still be no answer to the question."""

from collections.abc import Sequence

from rushlight_rag.ground.reach import Extract
from rushlight_rag.ground.support.claim import Claim
from rushlight_rag.ground.support.lines import Line
from rushlight_rag.ground.support.second_opinion import finds_another
from rushlight_rag.ground.support.topic import Topic
from rushlight_rag.ground.support.wanted import lacking

_READ_OTHERWISE = "The sources have this, but a second reading of them finds another answer."


class Doubts:
    def __init__(self, query: str, lines: Sequence[Line], topic: Topic, extract: Extract | None) -> None:
        self._query = query
        self._lines = lines
        self._topic = topic
        self._extract = extract

    def of(self, answer: Claim, drawn_on: Sequence[Line]) -> str | None:
        if answer.terms <= answer.asked.terms and self._topic.is_open:
            return "This only repeats the question."
        if wanted := lacking(answer):
            return f"The question asks for {wanted}, and this gives none."
        if self._extract and not any(line.header for line in drawn_on):  # It reads no table.
            differs = finds_another(answer, self._query, self._lines, self._extract)
            if differs is not None:  # Its own answer is often wrong too, so that is not named.
                return _READ_OTHERWISE if differs else None
        likeliest = [line for line in self._lines if line.is_a_key]
        is_there_too = answer.added_facts and any(
            all(map(line.holds, answer.added_facts)) for line in likeliest
        )
        if not is_there_too and self._topic.is_answered_elsewhere(drawn_on, likeliest):
            return "The sources have this, but another part of them fits the question better."
        return None
