"""Under a grammar, ends an endless number, and closes a string, array or object that is in a cycle.

Whatever it writes is first put to the grammar, so the reply stays valid.
"""

import codecs
import re
from functools import cached_property

import numpy as np

from rushlight.engine.forward import Logits
from rushlight.engine.grammar import Guide
from rushlight.engine.messages import Asked, Constraint
from rushlight.engine.runaways.cycles import Cycle, CycleWatch
from rushlight.engine.runaways.endings import end_of_string
from rushlight.engine.runaways.place import QUOTE, Opened, Place, each_byte, is_sane

_LONGEST_VALUE_BYTES = 200  # A longer string is a text, where a table of figures is at home.
_STRING_GRACE_BYTES = 1024
_CYCLES_FORGIVEN = 2
_SHORTEST_VALUES = (b"null", b"[]", b"{}", b'""', b"0", b"false")
_DIGIT_GROUPING = re.compile(r"(?<=\d)[-,_'\s](?=\d)")
_FREE_TEXT = b"\t"  # JSON allows it nowhere, in our layouts.


class Closer:
    def __init__(self, guide: Guide, constraint: Constraint, asked: Asked) -> None:
        self._guide = guide
        self._constraint = constraint
        self._asked = asked
        self._watch = CycleWatch(asked)
        self._characters = codecs.getincrementaldecoder("utf-8")("replace")
        self._place = Place()
        self._is_free = guide.allows(_FREE_TEXT)  # in prose or reasoning, where the grammar allows anything
        self._closing: dict[Opened, int] = {}  # each with where its cycle was noticed
        self._unwinding: Opened | None = None  # It nests without end, so all within it is closed too.
        self._searched: Opened | None = None
        self._text_cycles = False  # outside any JSON value
        self.has_closed = False

    def record(self, token: int) -> None:
        """Call it once the guide has accepted the token."""
        text = self._guide.spelling(token)
        for byte in each_byte(text):
            # JSON starts with the reply, or after a tag or a line break, whatever quotes came before.
            starts_over = self._is_free and byte in b">\n"
            self._place = Place(self._place.at + 1) if starts_over else self._place.after(byte)
        place, self._is_free = self._place, self._guide.allows(_FREE_TEXT)
        in_text = self._is_free or (place.in_string and place.at - place.opened[-1].at > _LONGEST_VALUE_BYTES)
        if cycle := self._watch.feed(self._characters.decode(text), in_data=not in_text):
            self._mark(cycle)

    def ends_number(self, token: int, logits: Logits) -> bool:
        """If the token would make a number too long, bars digits from `logits` for another draw."""
        if self._is_free or not self._place.number:
            return False
        text = self._guide.spelling(token)
        digits = text.removesuffix(text.lstrip(b"0123456789"))
        number = (self._place.number + digits).decode()
        if not digits or is_sane(number, lambda: self._guide.allows(b".")) or number in self._figures_given:
            return False
        if np.delete(logits, self._guide.digit_tokens).max() == -np.inf:  # The schema demands more digits.
            return False
        logits[self._guide.digit_tokens] = -np.inf
        self.has_closed = True
        return True

    def steer(self, token: int) -> list[int]:
        """The tokens to write for the one that the model chose. With none, the reply ends here."""
        if self._text_cycles:
            return self._leave_text(token)
        if not self._closing or self._is_free:
            return [token]
        place = self._place
        if place.in_string and place.opened[-1] in self._closing:
            return self._close_string(token, place.opened[-1])
        text = self._guide.spelling(token)
        for index, byte in enumerate(each_byte(text)):
            for other in self._instead_of(byte, place):
                if self._guide.allows(text[:index] + other):
                    return self._write(text[:index] + other)
            place = place.after(byte)
        return [token]

    @cached_property
    def _figures_given(self) -> str:
        return _DIGIT_GROUPING.sub("", self._asked.given)

    def _mark(self, cycle: Cycle) -> None:
        place, span = self._place, len(cycle.unit) * (cycle.repeats - 1)
        around = [] if self._is_free else [one for one in place.opened if place.at - one.at >= span]
        if not around:
            self._text_cycles = True
            return
        self._closing.setdefault(around[-1], place.at)
        if not place.in_string and sum(map(cycle.unit.count, "[{")) > sum(map(cycle.unit.count, "]}")):
            self._unwinding = around[-1]
        if len(self._closing) > _CYCLES_FORGIVEN:  # An array of cycles would take very long to show as one.
            self._closing = {one: place.at for one in place.opened if one.closer == b"]"} | self._closing

    def _instead_of(self, byte: bytes, place: Place) -> tuple[bytes, ...]:
        if place.in_string or not place.opened:
            return ()
        is_unwinding = self._unwinding in place.opened
        if byte == b"," and (is_unwinding or place.opened[-1] in self._closing):
            return (place.opened[-1].closer,)
        return (place.opened[-1].closer, *_SHORTEST_VALUES) if is_unwinding and byte in b"[{" else ()

    def _close_string(self, token: int, string: Opened) -> list[int]:
        half_a_character, _ = self._characters.getstate()
        if self._place.is_escaped or half_a_character:
            return [token]
        if self._guide.allows(QUOTE):
            return self._write(QUOTE)
        if self._searched != string:
            self._searched = string
            if ending := end_of_string(self._guide, self._constraint.grammar):
                return self._write(ending)
        is_hopeless = self._place.at - self._closing[string] > _STRING_GRACE_BYTES
        return [] if is_hopeless and self._asked.is_uncapped else [token]

    def _leave_text(self, token: int) -> list[int]:
        if self._guide.can_end:
            self._text_cycles = False
            return [] if self._asked.is_uncapped else [token]
        for marker in map(str.encode, self._constraint.exits if self._is_free else ()):
            if self._guide.allows(marker) and not self._guide.allows(marker + _FREE_TEXT):
                self._text_cycles, self._watch = False, CycleWatch(self._asked)
                return self._write(marker)
        return [token]

    def _write(self, text: bytes) -> list[int]:
        self.has_closed = True
        return self._guide.tokenize(text)
