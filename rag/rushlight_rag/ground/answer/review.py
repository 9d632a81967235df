"""Passes an answer on as it is written, but for each marker, which waits for the end of its sentence.

What has been sent cannot be taken back, and a client that shows only text takes `[1]` for a citation.
"""

import re

from rushlight_rag.ground.answer.statements import (
    IN_DOUBT,
    MARKER,
    Marker,
    Statement,
    is_fence,
    statements_in_line,
)
from rushlight_rag.ground.cite import Citer
from rushlight_rag.index.words.tokens import UNSPACED

_MAY_BE_A_MARKER = re.compile(rf"{MARKER.pattern}|\[[\d, ?]{{0,80}}\Z")
# Whether a sentence has ended depends on the word that follows, so that must be whole.
_UNFINISHED = re.compile(rf"\[[\d, ?]{{0,80}}\]?\Z|[^\s{UNSPACED}。！？]{{0,24}}\Z")
_STOP = re.compile(r"[.!?…؟।。！？｡]")


class Review:
    """For one answer. However it is cut into pieces, the same text comes out."""

    def __init__(self, citer: Citer) -> None:
        self._citer = citer
        self._earlier: list[Statement] = []
        self._line, self._passed, self._in_code = "", 0, False

    @property
    def is_holding(self) -> bool:
        return self._passed < len(self._line)

    @property
    def unresolved(self) -> int:
        """After `flush`: how many numbers in the model's own markers named no source."""
        return self._citer.count_unresolved(self._earlier)

    def feed(self, piece: str) -> str:
        """The text that can be sent now."""
        *ended, rest = piece.split("\n")
        ready = [self._end_line(part) + "\n" for part in ended]
        self._line += rest
        return "".join([*ready, self._settled(is_whole=False)])

    def flush(self) -> str:
        return self._end_line("")

    def release(self) -> str:
        """What is being held, as it stands."""
        held, self._line, self._passed = self._line[self._passed :], "", 0
        return held

    def _end_line(self, last_part: str) -> str:
        self._line += last_part
        ready = self._settled(is_whole=True)
        if self._is_prose():
            self._earlier += statements_in_line(self._line, self._citer.sources)
        self._in_code ^= is_fence(self._line)
        self._line, self._passed = "", 0
        return ready

    def _is_prose(self) -> bool:
        return not (self._in_code or is_fence(self._line))

    def _settled(self, *, is_whole: bool) -> str:
        line, pieces = self._line, []
        if self._is_prose() and MARKER.search(line, self._passed):
            ended, settled = self._ended_statements(is_whole)
            for at, statement in enumerate(ended):
                for marker in statement.markers:
                    if marker.start >= self._passed:
                        edited = self._edited(marker, statement, [*self._earlier, *ended[:at]])
                        pieces += [line[self._passed : marker.start], edited]
                        self._passed = marker.end
        else:
            settled = len(line) if is_whole or not self._is_prose() else 0
        held = _MAY_BE_A_MARKER.search(line, max(settled, self._passed))
        end = held.start() if held else len(line)
        pieces.append(line[self._passed : end])
        self._passed = end
        return "".join(pieces)

    def _ended_statements(self, is_whole: bool) -> tuple[list[Statement], int]:
        """With the place up to which nothing can change any more."""
        line, sources = self._line, self._citer.sources
        if is_whole:
            return statements_in_line(line, sources), len(line)
        ended = statements_in_line(_UNFINISHED.sub("", line, count=1), sources) if _STOP.search(line) else []
        return (ended[:-1], ended[-1].start) if len(ended) > 1 else ([], 0)

    def _edited(self, marker: Marker, statement: Statement, earlier: list[Statement]) -> str:
        written, verdict = self._line[marker.start : marker.end], self._citer.verdict(statement)
        known = [number for number in marker.numbers if number <= len(self._citer.sources)]
        if 0 in known or not (known or verdict.reason):  # It may be a list of numbers, and names no source.
            return written
        earned = self._citer.earned(statement, earlier)
        if kept := [number for number in known if number in earned]:
            return written if kept == known else str(kept)
        if any(number in earned for other in statement.markers for number in other.numbers):
            return ""
        right = [line.source.number for line in verdict.lines if line.source.number in earned]
        return str(right) if right else IN_DOUBT
