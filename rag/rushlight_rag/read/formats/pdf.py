"""Reads a PDF's text layer, taking short lines in large type for headings."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from typing import Any, BinaryIO

import pypdfium2
import pypdfium2.raw as pdfium

from rushlight_rag.read.document import Block, ExtractionError, Heading, Paragraph, encrypted, too_large
from rushlight_rag.read.formats.lines import one_line, unwrap
from rushlight_rag.read.source import Source

_LINE = re.compile(r"\S[^\r\n]*")
_WORD = re.compile(r"\w+(?:-\w+)*")
# PDFium joins a word that a hyphen breaks at a line's end, and leaves this mark in it.
_BROKEN_WORD = re.compile(r"\b(\w+)\ufffe(?=(\w+))")
_HEADING_SCALE = 1.07
_LONGEST_HEADING = 120


@dataclass(frozen=True, slots=True)
class _Line:
    text: str
    page: int
    points: float


def read_pdf(source: Source) -> Iterator[Block]:
    lines = _lines(source.stream, source.reading.max_unpacked_bytes)
    characters_by_size: Counter[float] = Counter()
    for line in lines:
        characters_by_size[line.points] += len(line.text)
    body_points = max(characters_by_size, key=characters_by_size.__getitem__, default=0)
    large = sorted((size for size in characters_by_size if size > body_points * _HEADING_SCALE), reverse=True)
    levels = {size: level for level, size in enumerate(large, start=1)}
    words = {word for line in lines for word in _WORD.findall(line.text.lower())}
    for (page, level), run in groupby(lines, lambda line: (line.page, levels.get(line.points))):
        texts = [text for line in run if (text := one_line(_mend_words(line.text, words)))]
        joined = " ".join(texts)
        if level and len(joined) <= _LONGEST_HEADING and sum(map(str.isalpha, joined)) > len(joined) / 2:
            yield Heading(joined, level, page)
        else:
            yield from (Paragraph(text, page) for text in unwrap(texts))


def _lines(stream: BinaryIO, max_unpacked_bytes: int) -> list[_Line]:
    try:
        document = pypdfium2.PdfDocument(stream)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise encrypted() from error
        raise
    lines: list[_Line] = []
    size = 0
    with closing(document):
        for number, page in enumerate(document, start=1):
            with closing(page), closing(page.get_textpage()) as layer:
                text = layer.get_text_range()
                size += len(text)
                if size > max_unpacked_bytes:
                    raise too_large(max_unpacked_bytes)
                for line in _LINE.finditer(text):
                    # The smaller of both ends, so that a drop cap makes no heading.
                    ends = line.start(), line.start() + len(line[0].rstrip()) - 1
                    lines.append(_Line(line[0], number, min(_points(layer, index) for index in ends)))
    if not any(one_line(line.text) for line in lines):
        raise ExtractionError(
            "no_text_layer", "The PDF has no text: its pages are scans or pictures. Run it through OCR first."
        )
    return lines


def _points(layer: Any, text_index: int) -> float:
    index = pdfium.FPDFText_GetCharIndexFromTextIndex(layer, text_index)
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFText_GetMatrix(layer, index, matrix)
    return round(float(pdfium.FPDFText_GetFontSize(layer, index)) * math.hypot(matrix.c, matrix.d), 1)


def _mend_words(text: str, words: set[str]) -> str:
    """Keeps a line-end hyphen where the document spells the word with one elsewhere, as in "open-book"."""

    def mend(match: re.Match[str]) -> str:
        head, tail = match[1], match[2]
        is_compound = f"{head}-{tail}".lower() in words and f"{head}{tail}".lower() not in words
        return f"{head}-" if is_compound or (head[-1].islower() and not tail[0].islower()) else head

    return _BROKEN_WORD.sub(mend, text)
