"""What Excel's two binary encodings share."""

import struct
from collections.abc import Iterable
from itertools import pairwise

from rushlight_rag.read.formats.model.runs import LOWERED, RAISED, Look
from rushlight_rag.read.formats.model.symbols import symbolic
from rushlight_rag.read.formats.sheets.sheet import Styles, Text

_ERRORS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}


def packed_number(bits: int) -> float:
    """An RK: a signed integer or the top of a double, which may count hundredths."""
    number = bits >> 2 if bits & 2 else struct.unpack("<d", struct.pack("<4xi", bits & ~3))[0]
    return number / 100 if bits & 1 else number


def truth_or_error(value: int, *, is_error: bool) -> Text:
    return [(_ERRORS.get(value, "#N/A") if is_error else str(bool(value)).upper(), None)]


def font_look(record: bytes, name: str) -> Look:
    flags, script = struct.unpack_from("<2xH4xH", record)
    return Look(struck=bool(flags & 8), script={1: RAISED, 2: LOWERED}.get(script, ""), font=symbolic(name))


def rich_text(text: str, runs: Iterable[tuple[int, int]], styles: Styles) -> Text:
    """Each run is where it starts, and its font."""
    starts = [(0, None), *((start, styles.font(font)) for start, font in sorted(runs)), (len(text), None)]
    return [(text[start:end], look) for (start, look), (end, _) in pairwise(starts)]
