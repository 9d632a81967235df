"""Reads a workbook's values, sheet by sheet."""

import datetime
from collections.abc import Iterator
from contextlib import closing

from openpyxl import load_workbook

from rushlight_rag.read.document import Block, Heading, too_large
from rushlight_rag.read.formats.archive import Archive
from rushlight_rag.read.formats.tables import sheet_blocks
from rushlight_rag.read.source import Source


def read_xlsx(source: Source) -> Iterator[Block]:
    Archive(source)
    stream, max_unpacked_bytes = source.stream, source.reading.max_unpacked_bytes
    size = 0
    with closing(load_workbook(stream, read_only=True, data_only=True, keep_links=False)) as workbook:
        for sheet in workbook.worksheets:
            # Some writers state a wrong extent, and the rows outside it would be lost.
            sheet.reset_dimensions()
            grid: list[list[str]] = []
            for row in sheet.iter_rows():
                cells = ["" if c.value is None else _shown(c.value, c.number_format) for c in row]
                # One shared string can fill any number of cells, so the archive's size is no bound.
                size += sum(map(len, cells)) + len(cells)
                if size > max_unpacked_bytes:
                    raise too_large(max_unpacked_bytes)
                if any(cells):
                    grid.append(cells)
                elif grid and grid[-1]:
                    grid.append([])
            if grid:
                yield Heading(sheet.title, 1)
                yield from sheet_blocks(grid, title_level=2)


def _shown(value: object, number_format: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if number_format.endswith("%") and not number_format.endswith("\\%"):
            return f"{value * 100:.12g}%"
        zero_padded_width = len(number_format) if set(number_format) == {"0"} and value == int(value) else 1
        return f"{value:.15g}".zfill(zero_padded_width)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)
