"""Reads plain text."""

from collections.abc import Iterator
from itertools import groupby

from rushlight_rag.read.document import Block, Paragraph
from rushlight_rag.read.formats.encodings import decode
from rushlight_rag.read.formats.lines import one_line, unwrap
from rushlight_rag.read.formats.sheets.delimited import delimited_blocks, is_tab_separated
from rushlight_rag.read.source import Source


def read_text(source: Source) -> Iterator[Block]:
    text = decode(source.stream.read(), source.charset)
    is_table = source.suffix in (".txt", ".tab", ".xls") and is_tab_separated(text)
    return delimited_blocks(text, source) if is_table else paragraphs(text)


def paragraphs(text: str) -> Iterator[Paragraph]:
    for filled, lines in groupby(map(one_line, text.splitlines()), bool):
        if filled:
            yield from map(Paragraph, unwrap(list(lines)))
