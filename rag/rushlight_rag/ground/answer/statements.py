"""An answer as sentences, each with the markers such as `[1]` that claim a source for it."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rushlight_rag.ground.sources import Source
from rushlight_rag.sentences import split_sentences

IN_DOUBT = "[?]"
"""Takes the place of a marker that no source has earned."""
MARKER = re.compile(r"\[(\d{1,3}(?:, ?\d{1,3}){0,15}|\?)\](?!\()")

_FENCES = ("```", "~~~")
_SHELLS = ("sh", "bash", "zsh", "shell")
_MAY_BE_A_SHELL = ("", "console", "text")
# Code that is never closed runs to the line's end, so that no later text changes what came before it.
_INLINE_CODE = re.compile(r"``.*?(?:``|$)|`[^`]*`?")
_JSON_KEY = re.compile(r'(?<=[{,\s])"[^"\n]{1,80}"(?=\s*:)')
_LEAD_IN = re.compile(r"\S*\s?\Z")
_COPIED_CHARACTERS = 12


@dataclass(frozen=True)
class Marker:
    start: int
    end: int
    numbers: tuple[int, ...]


@dataclass(frozen=True)
class Statement:
    start: int
    end: int
    text: str
    """With blanks for the markers."""
    markers: tuple[Marker, ...] = ()
    follows: bool = False
    """Whether the answer has another before it."""


def is_fence(line: str) -> bool:
    return line.lstrip().startswith(_FENCES)


def find_statements(answer: str, sources: Sequence[Source]) -> Iterator[Statement]:
    """Those outside blocks of code."""
    in_code = follows = False
    for line in re.finditer(r"[^\n]+", answer):
        in_code ^= is_fence(line[0])
        if not (in_code or is_fence(line[0])):
            for statement in statements_in_line(line[0], sources, line.start()):
                yield replace(statement, follows=follows)
                follows = True


def find_shell_lines(answer: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Those in blocks of code that may be for a shell, and whether the block says that it is."""
    language = None
    for line in re.finditer(r"\S[^\n]*", answer):
        if is_fence(line[0]):
            language = line[0].strip("`~ \r").lower() if language is None else None
        elif language in _SHELLS or language in _MAY_BE_A_SHELL:
            yield line, language in _SHELLS


def statements_in_json(answer: str) -> list[Statement]:
    """It has no markers, and its keys assert nothing."""
    values = _JSON_KEY.sub(_blank, answer)
    return [Statement(start, end, values[start:end]) for start, end in split_sentences(answer)]


def statements_in_line(line: str, sources: Sequence[Source], offset: int = 0) -> list[Statement]:
    """A marker belongs to the sentence that it follows, or else to the line's first."""
    found = {
        m.start(): m for m in MARKER.finditer(_INLINE_CODE.sub(_blank, line)) if not _is_copied(m, sources)
    }
    prose = MARKER.sub(_blank, line)
    marked = MARKER.sub(lambda match: _blank(match) if match.start() in found else match[0], line)
    spans = split_sentences(marked) or ([(0, 0)] if found else [])
    starts, markers = [start for start, _ in spans], [list[Marker]() for _ in spans]
    for start, match in found.items():
        numbers = tuple(dict.fromkeys(map(int, re.findall(r"\d+", match[1]))))
        markers[max(bisect_right(starts, start) - 1, 0)].append(
            Marker(offset + start, offset + match.end(), numbers)
        )
    return [
        Statement(offset + start, offset + end, prose[start:end], tuple(its_markers))
        for (start, end), its_markers in zip(spans, markers, strict=True)
    ]


def _is_copied(marker: re.Match[str], sources: Sequence[Source]) -> bool:
    """A document's own footnote or `argv[1]` does not mean our source of that number."""
    lead_in = _LEAD_IN.search(marker.string[max(marker.start() - _COPIED_CHARACTERS, 0) : marker.start()])
    before = lead_in[0] if lead_in else ""
    return bool(before.strip()) and any(before + marker[0] in source.text for source in sources)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])
