"""Passes an answer on as it is written, but for each marker, which waits for the end of its sentence.

What has been sent cannot be taken back, and a client that shows only text takes `[1]` for a citation.
"""

import re
from dataclasses import replace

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
_UNFINISHED = re.compile(rf"(?:\[[\d, ?]{{0,80}})?[^\s{UNSPACED}。！？]{{0,24}}\Z")
_LONGEST_OFTEN_READ = 400  # A longer stretch is read again only once it has grown by a quarter.


class Review:
    """For one answer. However it is cut into pieces, the same text comes out."""

    def __init__(self, citer: Citer) -> None:
        self._citer = citer
        self._ended: list[Statement] = []
        self._in_code = False
        self._begin_line()

    @property
    def is_holding(self) -> bool:
        return self._passed < len(self._line)

    @property
    def unresolved(self) -> int:
        """After `flush`: how many numbers in the model's own markers named no source."""
        return self._citer.count_unresolved(self._ended)

    def feed(self, piece: str) -> str:
        """The text that can be sent now."""
        *ended, rest = piece.split("\n")
        ready = [self._end_line(part) + "\n" for part in ended]
        self._line += rest
        if not self._is_prose():
            return "".join([*ready, self._pass(len(self._line))])
        if MARKER.search(self._line, self._passed) and len(self._line) >= self._read_again_at:
            ready.append(self._end_statements(is_whole=False))
        held = _MAY_BE_A_MARKER.search(self._line, self._passed)
        return "".join([*ready, self._pass(held.start() if held else len(self._line))])

    def flush(self) -> str:
        return self._end_line("")

    def release(self) -> str:
        """What is being held, as it stands."""
        return self._pass(len(self._line))

    def _begin_line(self) -> None:
        self._line = ""
        self._passed = 0
        self._open_from = 0  # The statements before this have ended.
        self._read_from = 0
        self._read_again_at = 0

    def _end_line(self, last_part: str) -> str:
        self._line += last_part
        ready = (self._end_statements(is_whole=True) if self._is_prose() else "") + self.release()
        self._in_code ^= is_fence(self._line)
        self._begin_line()
        return ready

    def _is_prose(self) -> bool:
        return not (self._in_code or is_fence(self._line))

    def _pass(self, end: int) -> str:
        text, self._passed = self._line[self._passed : end], max(self._passed, end)
        return text

    def _end_statements(self, *, is_whole: bool) -> str:
        """The text up to the first statement that may still go on, with its markers edited."""
        text = self._line[self._read_from :]
        if len(text) > _LONGEST_OFTEN_READ:
            self._read_again_at = len(self._line) + len(text) // 4
        settled = text if is_whole else _UNFINISHED.sub("", text, count=1)
        found = statements_in_line(settled, self._citer.sources, self._read_from)
        ended, pieces = found if is_whole else found[:-1], []
        for each in ended:
            if each.end > self._open_from or not self._open_from:
                statement = replace(each, follows=bool(self._ended))
                edits = self._edits(statement) if statement.markers else []
                for marker, edited in zip(statement.markers, edits, strict=True):
                    pieces += [self._pass(marker.start), edited if self._pass(marker.end) else ""]
                self._ended.append(statement)
        if ended and not is_whole:
            self._open_from = found[-1].start
            # The sentence before is read again, since it decides how this one begins. So is any code.
            if "`" not in self._line[self._read_from : ended[-1].start]:
                self._read_from = ended[-1].start
            pieces.append(self._pass(self._open_from))
        return "".join(pieces)

    def _edits(self, statement: Statement) -> list[str]:
        verdict, earned = self._citer.verdict(statement), self._citer.earned(statement, self._ended)
        any_stands = any(number in earned for marker in statement.markers for number in marker.numbers)
        right = list({line.source.number: None for line in verdict.lines if line.source.number in earned})
        instead = "" if any_stands else str(right) if right else IN_DOUBT

        def edited(marker: Marker) -> str:
            written = self._line[marker.start : marker.end]
            known = [number for number in marker.numbers if number <= len(self._citer.sources)]
            if 0 in known or not (known or verdict.reason):  # It may be a list of numbers.
                return written
            kept = [number for number in known if number in earned]
            return instead if not kept else written if kept == known else str(kept)

        return list(map(edited, statement.markers))
