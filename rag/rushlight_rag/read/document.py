"""What every reader produces, whatever the format: headings, paragraphs and tables in reading order."""

from dataclasses import dataclass
from typing import Literal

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
]


@dataclass(frozen=True, slots=True)
class Heading:
    text: str
    level: int
    page: int | None = None


@dataclass(frozen=True, slots=True)
class Paragraph:
    """A paragraph, list item or block of code. Its line breaks are meant: wrapped lines are joined."""

    text: str
    page: int | None = None


@dataclass(frozen=True, slots=True)
class Table:
    """A row may be shorter than the header, never longer."""

    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    page: int | None = None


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
        f"The file unpacks to more than the limit of {limit_bytes:,} bytes. Split it, or raise the limit.",
    )


def encrypted() -> ExtractionError:
    return ExtractionError("encrypted", "The file is encrypted. Save a copy without its password or DRM.")
