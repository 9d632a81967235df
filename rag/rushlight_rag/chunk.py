"""Cuts a document into chunks that fit an embedder, along its headings, sentences and rows.

Paragraphs, list items and rows keep their own lines. Cells are joined by `CELL_SEPARATOR`, and every run
of rows opens with its header line, at the start of the chunk or after an empty line.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from rushlight_rag.layout import Layout, Region
from rushlight_rag.read.document import CELL_SEPARATOR, Block, Document, Heading, Paragraph, Table
from rushlight_rag.sentences import split_sentences

# WordPiece counts an endless word as one unknown token, so length alone has to cost something too.
_MOST_CHARACTERS_PER_TOKEN = 12
_FEWEST_TOKENS = 32
_EMPTY_CELL = "-"


@dataclass(frozen=True, slots=True)
class Chunk:
    text: str
    heading: str
    page: int | None
    position: int
    layout: Layout | None = None


@dataclass(frozen=True, slots=True)
class _Piece:
    """A sentence or a row. `glue` goes between it and the piece before."""

    text: str
    tokens: int
    glue: str = "\n"
    header: "_Piece | None" = None
    regions: tuple[Region, ...] = ()
    ocr: bool = False


def chunk_document(
    document: Document, count_tokens: Callable[[str], int], max_tokens: int, overlap_tokens: int = 0
) -> list[Chunk]:
    """Every word lands in a chunk's text or heading, and the two together take at most `max_tokens`.

    Within a section, a chunk repeats as many whole sentences of the one before as `overlap_tokens` holds.
    """
    if max_tokens < _FEWEST_TOKENS:
        raise ValueError(f"max_tokens must be at least {_FEWEST_TOKENS}, not {max_tokens}")
    cutter = _Cutter(count_tokens, max_tokens)
    chunks: list[Chunk] = []
    for (heading, page), placed in groupby(_under_headings(document, cutter), lambda p: (p[0], p[1].page)):
        room = cutter.window - (cutter.cost(heading) if heading else 0)
        pieces = [piece for _, block in placed for piece in cutter.pieces(block, room)]
        for group in _pack(pieces, room, overlap_tokens):
            for text, layout in cutter.verified(heading, group):
                chunks.append(Chunk(text, heading, page, len(chunks), layout))
    return chunks


def _under_headings(document: Document, cutter: "_Cutter") -> Iterator[tuple[str, Paragraph | Table]]:
    """Each block with the path of headings above it. A heading that no path would show becomes text."""
    open_headings: list[Heading] = []
    unshown: list[Heading] = []
    path, longest = "", cutter.window // 4
    blocks: list[Block] = [*document.blocks, Heading("", level=-1)]  # The last closes every other.
    for block in blocks:
        if isinstance(block, Heading) and cutter.cost(block.text) > longest:
            block = _as_text(block)
        if isinstance(block, Heading):
            if unshown and unshown[-1].level >= block.level:
                yield _path(open_headings[:-1]), _as_text(unshown[-1])
                unshown.clear()
            open_headings = [heading for heading in open_headings if heading.level < block.level] + [block]
            unshown.append(block)
            while cutter.cost(path := _path(open_headings)) > longest:
                if (outermost := open_headings.pop(0)) in unshown:
                    unshown.remove(outermost)
                    yield "", _as_text(outermost)
        else:
            unshown.clear()
            yield path, block


def _as_text(heading: Heading) -> Paragraph:
    return Paragraph(heading.text, heading.page, heading.regions, heading.ocr)


def _path(headings: Sequence[Heading]) -> str:
    return " > ".join(dict.fromkeys(heading.text for heading in headings))


def _pack(pieces: Sequence[_Piece], room: int, overlap_tokens: int) -> Iterator[Sequence[_Piece]]:
    start = end = 0
    while end < len(pieces):
        fresh, used = end, 0
        for end in range(start, len(pieces) + 1):
            if end == len(pieces):
                break
            used += pieces[end].tokens
            header = pieces[end].header
            if header and (end == start or header is not pieces[end - 1].header):
                used += header.tokens
            if used > room and end > fresh:
                break
        yield pieces[start:end]
        if end < len(pieces):
            spare = 0 if pieces[end].header else min(overlap_tokens, room - pieces[end].tokens)
            first, start = start, end
            while start > first + 1 and not pieces[start - 1].header and pieces[start - 1].tokens <= spare:
                start -= 1
                spare -= pieces[start].tokens


def _join(pieces: Sequence[_Piece]) -> tuple[str, Layout]:
    text = ""
    tables: list[tuple[int, int]] = []
    regions: list[Region] = []

    def append(glue: str, piece: _Piece) -> None:
        nonlocal text
        text += glue if text else ""
        for region in (region.moved(len(text)) for region in piece.regions):
            shares_a_line = regions and (regions[-1].page, regions[-1].box) == (region.page, region.box)
            regions.append(replace(regions.pop(), end=region.end) if shares_a_line else region)
        text += piece.text

    header = None
    for piece in pieces:
        if piece.header and piece.header is not header:
            append("\n\n", piece.header)
            tables.append((len(text) - len(piece.header.text), len(text)))
            append("\n", piece)  # Also when it goes on with a long cell.
        else:
            append(piece.glue, piece)
        if header := piece.header:
            tables[-1] = (tables[-1][0], len(text))
    return text, Layout(tuple(tables), tuple(regions), any(piece.ocr for piece in pieces))


def _located(pieces: Iterable[_Piece], text: str, regions: Sequence[Region], ocr: bool) -> Iterator[_Piece]:
    """Gives the pieces that `text` was cut into their parts of its regions."""
    if not regions and not ocr:
        yield from pieces
        return
    end = 0
    for piece in pieces:
        start = text.index(piece.text, end)
        end = start + len(piece.text)
        first = bisect_right(regions, start, key=lambda region: region.end)
        last = bisect_right(regions, end - 1, key=lambda region: region.start)
        own = (
            Region(max(r.start, start) - start, min(r.end, end) - start, r.page, r.box)
            for r in regions[first:last]
        )
        yield replace(piece, regions=tuple(own), ocr=ocr)


def _in_row(piece: _Piece, table: Table, row: int) -> _Piece:
    """Row 0 is the header."""
    if not table.boxes and not table.ocr:
        return piece
    box = table.boxes[row] if table.boxes else None
    regions = (Region(0, len(piece.text), table.page, box),) if box and table.page else ()
    return replace(piece, regions=regions, ocr=table.ocr)


class _Cutter:
    """Measures text, and breaks blocks into pieces that each fit a chunk."""

    def __init__(self, count_tokens: Callable[[str], int], max_tokens: int) -> None:
        self._count_tokens = count_tokens
        self._special_tokens = count_tokens("")
        self.window = max_tokens - self._special_tokens

    def cost(self, text: str) -> int:
        least = len(text) // _MOST_CHARACTERS_PER_TOKEN
        return least if least > self.window else max(least, self._count_tokens(text) - self._special_tokens)

    def pieces(self, block: Paragraph | Table, room: int) -> Iterator[_Piece]:
        if isinstance(block, Table):
            return self._rows(block, room)
        return _located(self._sentences(block.text, room), block.text, block.regions, block.ocr)

    def verified(self, heading: str, pieces: Sequence[_Piece]) -> Iterator[tuple[str, Layout]]:
        """The pieces as text: in several parts, for a tokenizer that counts the whole above its pieces."""
        text, layout = _join(pieces)
        if self._count_tokens(f"{heading}\n{text}") - self._special_tokens <= self.window or len(text) == 1:
            yield text, layout
            return
        if len(pieces) == 1:
            halves = self._halves(text, "", max(1, self.cost(text) // 2))
            pieces = list(_located(halves, text, layout.regions, layout.ocr))
        yield from self.verified(heading, pieces[: len(pieces) // 2])
        yield from self.verified(heading, pieces[len(pieces) // 2 :])

    def _sentences(self, text: str, room: int) -> Iterator[_Piece]:
        previous = 0
        for start, end in split_sentences(text):
            yield from self._fitted(text[start:end], text[previous:start] if previous else "\n", room)
            previous = end

    def _fitted(self, text: str, glue: str, room: int) -> Iterator[_Piece]:
        tokens = self.cost(text)
        if tokens <= room or len(text) == 1:
            yield _Piece(text, max(1, tokens), glue)
        else:
            yield from self._halves(text, glue, room)

    def _halves(self, text: str, glue: str, room: int) -> Iterator[_Piece]:
        space = text.rfind(" ", len(text) // 4, len(text) // 2 + 1)
        middle = space if space > 0 else len(text) // 2
        left, right = text[:middle].rstrip(), text[middle:].lstrip()
        yield from self._fitted(left, glue, room)
        yield from self._fitted(right, text[len(left) : len(text) - len(right)], room)

    def _rows(self, table: Table, room: int) -> Iterator[_Piece]:
        alone = (
            _in_row(piece, table, 0) for piece in self._sentences(CELL_SEPARATOR.join(table.header), room)
        )
        if not table.rows:
            yield from alone
            return
        names = [self._shortened(name, room // 4) for name in table.header]
        header = _in_row(self._line(names), table, 0)
        if names != list(table.header) or header.tokens > room // 2:
            # No row is sure to carry this header whole, so it also stands once by itself.
            yield from alone
        for number, cells in enumerate(table.rows, start=1):
            row = self._line(cells)
            if header.tokens + row.tokens <= room:
                yield _in_row(replace(row, header=header), table, number)
            else:
                yield from (_in_row(part, table, number) for part in self._wide_row(names, cells, room))

    def _wide_row(self, names: Sequence[str], cells: Sequence[str], room: int) -> Iterator[_Piece]:
        """A few columns at a time, each part with the first column, which tells whose row it is."""
        columns = [
            (n, c, self.cost(f"{n or _EMPTY_CELL} | {c or _EMPTY_CELL} |"))
            for n, c in zip(names, cells, strict=False)
            if c or n
        ]
        key = [column for column in columns[:1] if column[2] <= room // 4]
        parts: list[list[tuple[str, str, int]]] = [list(key)]
        for column in columns[len(key) :]:
            if sum(tokens for _, _, tokens in parts[-1]) + column[2] > room and parts[-1] != key:
                parts.append(list(key))
            parts[-1].append(column)
        for part in filter(None, parts):
            header, row = self._line([name for name, _, _ in part]), self._line([c for _, c, _ in part])
            if header.tokens + row.tokens <= room:
                yield replace(row, header=header)
            else:
                for piece in self._sentences(row.text, room - header.tokens):
                    yield replace(piece, header=header)

    def _line(self, cells: Sequence[str]) -> _Piece:
        text = CELL_SEPARATOR.join(cell or _EMPTY_CELL for cell in cells)
        return _Piece(text, max(1, self.cost(text)))

    def _shortened(self, name: str, most_tokens: int) -> str:
        while self.cost(name) > most_tokens:
            name = name[: len(name) // 2 - 1] + "…"
        return name
