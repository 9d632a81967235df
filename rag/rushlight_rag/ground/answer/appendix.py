"""What follows an answer for a client that shows only text, and how it is taken off when it comes back."""

import re
from collections.abc import Sequence

from rushlight_rag.ground.answer.statements import IN_DOUBT
from rushlight_rag.ground.cite import Citation, Unsupported
from rushlight_rag.ground.sources import CUT_MARK

WARNING = "Not confirmed by the sources:"
SOURCES = "Sources:"

_APPENDED = re.compile(rf"(?:\r?\n){{2}}(?:{WARNING} “[^\r\n]*|{SOURCES}(?:\r?\n- \[\d+\] [^\r\n]*)+)")
_ENTRY = re.compile(r"(?<=\d\] )[^\r\n]+")
_QUOTE = re.compile("(?<=“)[^“”]+")
# A document's words must not become a link, a picture or a tag in a client that renders Markdown.
_ACTIVE = re.compile(r"(?<=\])(?=[(\[])|(?=<[^\s\d=])")
_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+")
_LONGEST_EXCERPT = 80
_LONGEST_QUOTE = 300
_MOST_WARNED_OF = 8
_MOST_QUOTES = 3


def warning(unsupported: Sequence[Unsupported], known: str = "") -> str:
    """It leaves out what is in `known`, such as a tool's result."""
    faults = [
        words
        for span in unsupported
        for words in span.words
        if not (known and _figure_or_all(words) in known)
    ]
    quoted = list(dict.fromkeys(f"“{_plain(words, _LONGEST_EXCERPT)}”" for words in faults))
    listed = [*quoted[:_MOST_WARNED_OF], *([CUT_MARK] if quoted[_MOST_WARNED_OF:] else [])]
    return f"\n\n{WARNING} {', '.join(listed)}" if listed else ""


def source_list(citations: Sequence[Citation]) -> str:
    """The cited sources only: one that bore nothing out would lend its credit to the rest."""
    by_number: dict[int, list[Citation]] = {}
    for citation in citations:
        by_number.setdefault(citation.source.number, []).append(citation)
    lines = [_entry(cited) for _, cited in sorted(by_number.items())]
    return "\n".join([f"\n\n{SOURCES}", *lines]) if lines else ""


def without_appendix(answer: str) -> str:
    """A model that saw these in its earlier answers would write them itself, and a search would find them."""
    return _APPENDED.sub("", answer).replace(f" {IN_DOUBT}", "")


def appended_quotes(answer: str) -> list[tuple[int, int, list[str]]]:
    """Where each listed source and each quote in the warning starts and ends, and what it quotes."""
    return [
        (*entry.span(), _QUOTE.findall(entry[0]) or [entry[0]])
        for appended in _APPENDED.finditer(answer)
        for entry in (_QUOTE if WARNING in appended[0][:40] else _ENTRY).finditer(answer, *appended.span())
    ]


def _figure_or_all(words: str) -> str:
    return (
        digits[0] if len(words.split()) <= 2 and (digits := re.search(r"\d(?:[\d.,]*\d)?", words)) else words
    )


def _entry(cited: Sequence[Citation]) -> str:
    source = cited[0].source
    passage = source.passage
    name = source.title if passage.attributes.get("title") else passage.path or source.title
    place = [name, "" if passage.page is None else f"page {passage.page}", passage.heading]
    quotes = list(dict.fromkeys(citation.quote for citation in cited if citation.quote))[:_MOST_QUOTES]
    quoted = " ".join(f"“{_plain(quote, _LONGEST_QUOTE)}”" for quote in quotes)
    label = _plain(", ".join(filter(None, place)), _LONGEST_QUOTE)
    return f"- [{source.number}] {': '.join(filter(None, [label, quoted]))}"


def _plain(text: str, longest: int) -> str:
    line = _BREAKS.sub(" ", text).strip()
    return _ACTIVE.sub(r"\\", line if len(line) <= longest else line[:longest] + CUT_MARK)
