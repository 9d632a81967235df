"""A story is one stream of paragraphs and tables: a body, a cell, a note or a text box."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from rushlight_rag.read.document import Gap, Heading, Paragraph, Table
from rushlight_rag.read.formats.lines import one_line
from rushlight_rag.read.formats.model.numbering import BULLET, numeral
from rushlight_rag.read.formats.model.runs import PLAIN, Look, Runs
from rushlight_rag.read.source import Part

BELOW_ANY_HEADING = 9
"""The level of what is embedded, whose own headings must not end the section that it is in."""

_HEADING_STYLE = re.compile(r"heading ?([1-9])", re.IGNORECASE)
_PAGE_NUMBER = re.compile(r"\W*(?:page\s*)?\d*(?:\s*(?:of|/)\s*\d*)?\W*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Aside:
    """A note, comment, box or gap. It follows the paragraph or table that it hangs on."""

    part: Part


Item = Part | Aside


class Story:
    def __init__(self, page: int | None = None) -> None:
        self._page = page
        self._items: list[Item] = []
        self._asides: list[Item] = []
        self._runs = Runs()

    @property
    def has_text(self) -> bool:
        """Of the paragraph that has not ended."""
        return self._runs.has_text

    def add(self, text: str, look: Look = PLAIN) -> None:
        self._runs.add(text, look)

    def attach(self, items: Iterable[Item]) -> None:
        self._asides += map(Aside, settled(items))

    def extend(self, items: Iterable[Item]) -> None:
        self.end_paragraph()
        self._items += items

    def end_paragraph(self, label: str = "", heading_level: int | None = None) -> None:
        """A number with no text beside it is shown too, as in a table's first column."""
        was_withdrawn = self._runs.left_some_out
        text = self._runs.take()
        if text and heading_level is not None:
            self._items.append(Heading(one_line(f"{label.strip(BULLET)} {text}"), heading_level, self._page))
        elif text or (label.strip(BULLET) and not was_withdrawn):
            self._items.append(Paragraph(f"{one_line(label)} {text}".strip() if label else text, self._page))
        if self._asides:
            self._items += self._asides
            self._asides = []

    def finish(self) -> list[Item]:
        self.end_paragraph()
        return self._items


class Notes:
    """Numbers a document's footnotes and endnotes."""

    def __init__(self) -> None:
        self._counts: Counter[bool] = Counter()

    def add(self, story: Story, note: list[Item], *, is_endnote: bool, mark: str = "") -> None:
        self._counts[is_endnote] += not mark
        mark = mark or numeral(self._counts[is_endnote], "lowerRoman" if is_endnote else "decimal")
        story.add(f"[{mark}]")
        story.attach(_labelled(f"[{mark}]", note, None))


def comment(author: str, items: list[Item], page: int | None = None, about: str = "") -> list[Item]:
    label = one_line(f"Comment {about and f'on {about}'} {author.strip() and f'by {author}'}")
    return _labelled(f"{label}:", items, page, signature=f"{one_line(author)}:")


def _labelled(label: str, items: list[Item], page: int | None, signature: str = "") -> list[Item]:
    text = flat_text(items).removeprefix(signature).lstrip()
    return [*([Paragraph(f"{label} {text}", page)] if text else []), *asides_of(items)]


def settled(items: Iterable[Item]) -> Iterator[Part]:
    return (item.part if isinstance(item, Aside) else item for item in items)


def asides_of(items: Iterable[Item]) -> list[Item]:
    return [item for item in items if isinstance(item, Aside | Gap)]


def flat_text(items: Iterable[Item]) -> str:
    """On one line, less its asides."""
    return " ".join(
        "; ".join(", ".join(row) for row in (item.header, *item.rows))
        if isinstance(item, Table)
        else item.text.replace("\n", " ")
        for item in items
        if not isinstance(item, Aside | Gap)
    )


def page_margins(items: Iterable[Item]) -> list[Part]:
    """Headers and footers, each once, less page numbers."""
    parts = [
        part
        for part in dict.fromkeys(settled(items))
        if not (isinstance(part, Paragraph) and len(part.text) < 40 and _PAGE_NUMBER.fullmatch(part.text))
    ]
    return [Heading("Page margins", 0), *parts] if parts else []


def heading_level(style_name: str) -> int | None:
    match = _HEADING_STYLE.fullmatch(style_name)
    return int(match[1]) if match else 0 if style_name.lower() == "title" else None


def typed(text: str) -> list[Item]:
    """A story with no formatting."""
    return [Paragraph(line)] if (line := one_line(text)) else []


def slide_parts(title: str, items: list[Item], page: int, kind: str = "Slide") -> Iterator[Part]:
    if title or any(not isinstance(part, Gap) for part in settled(items)):
        yield Heading(title or f"{kind} {page}", 1, page)
    for part in settled(items):
        if isinstance(part, Gap):
            yield replace(part, part=f"{part.part} on {kind.lower()} {page}", page=page)
        else:
            yield replace(part, page=page)
