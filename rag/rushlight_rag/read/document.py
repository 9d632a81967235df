"""What every reader produces, whatever the format: headings, paragraphs and tables in reading order."""

from dataclasses import dataclass, field
from typing import Literal

from rushlight_rag.layout import Box, Region

CELL_SEPARATOR = " | "

FailureCode = Literal[
    "empty",
    "unreadable",
    "damaged",
    "encrypted",
    "unsupported",
    "too_large",
    "no_text_layer",
    "timeout",
    "crashed",
    "credentials",
]


@dataclass(frozen=True, slots=True)
class Heading:
    text: str
    level: int
    page: int | None = None
    regions: tuple[Region, ...] = field(default=(), compare=False, repr=False)
    ocr: bool = False


@dataclass(frozen=True, slots=True)
class Paragraph:
    """A paragraph, list item or block of code. Its line breaks are meant: wrapped lines are joined."""

    text: str
    page: int | None = None
    regions: tuple[Region, ...] = field(default=(), compare=False, repr=False)
    ocr: bool = False


@dataclass(frozen=True, slots=True)
class Table:
    """A row may be shorter than the header, never longer."""

    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    page: int | None = None
    boxes: tuple[Box | None, ...] = field(default=(), compare=False, repr=False)
    """Where the header and then each row lie. A header that only an earlier page shows has none."""
    ocr: bool = False


Block = Heading | Paragraph | Table


@dataclass(frozen=True, slots=True)
class Gap:
    """A part of a file that was not read. It quotes none of the file's text."""

    part: str
    """As a person would name it: "page 3", "the attachment plan.dwg"."""
    reason: str
    """A sentence, in a user's words."""
    page: int | None = None
    awaits_ocr: bool = False
    """Reading the file again with `ocr=True` fills it."""

    @property
    def notice(self) -> str:
        return f"Not read: {self.part}. {self.reason}"


@dataclass(frozen=True, slots=True)
class Document:
    blocks: tuple[Block, ...]
    gaps: tuple[Gap, ...] = ()
    reader: str = ""
    """Which reader made it, and in which version, for `is_outdated`."""

    @property
    def text(self) -> str:
        return "\n\n".join(
            "\n".join(map(CELL_SEPARATOR.join, (block.header, *block.rows)))
            if isinstance(block, Table)
            else block.text
            for block in self.blocks
        )


@dataclass(frozen=True, slots=True)
class DrawnPage:
    jpeg: bytes
    page_count: int


class ExtractionError(Exception):
    """One file cannot be read. The message gives the cause and what to do, and quotes none of the file."""

    def __init__(self, code: FailureCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


def too_large(limit_bytes: int) -> ExtractionError:
    return ExtractionError(
        "too_large",
        f"The file is too large to read: unpacked, it is over {in_words(limit_bytes)}. Split it.",
    )


def in_words(size_bytes: int) -> str:
    for unit, size in (("GB", 2**30), ("MB", 2**20)):
        if size_bytes >= size:
            return f"{round(size_bytes / size, 1):g} {unit}"
    return f"{round(size_bytes / 2**10, 1):g} kB"


def encrypted() -> ExtractionError:
    return ExtractionError("encrypted", "The file is encrypted. Save a copy without its password or DRM.")
