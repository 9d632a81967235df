"""One sheet as it is shown, whichever format it came from."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from rushlight_rag.read.document import Gap, Heading
from rushlight_rag.read.formats.lines import one_line
from rushlight_rag.read.formats.model.grid import Grid
from rushlight_rag.read.formats.model.numbering import numeral
from rushlight_rag.read.formats.model.runs import PLAIN, Look, Runs
from rushlight_rag.read.formats.model.story import Item, comment, settled
from rushlight_rag.read.formats.sheets.number_formats import BUILT_IN, shown_number, shown_text
from rushlight_rag.read.formats.sheets.regions import sheet_blocks
from rushlight_rag.read.source import Part

NO_SAVED_VALUE = "[no saved value]"
WIDEST_SHEET = 16_384

Text = list[tuple[str, Look | None]]
"""A cell's runs. One with no look of its own has the cell's."""

_CELLS_NAMED = 3


@dataclass(slots=True)
class Styles:
    """Excel's styles, which cells name by index."""

    codes: dict[int, str] = field(default_factory=lambda: dict(BUILT_IN))
    fonts: list[Look] = field(default_factory=list)
    cells: list[tuple[int, int]] = field(default_factory=list)
    """Each one's format code and font."""
    from_1904: bool = False

    def font(self, index: int) -> Look:
        return self.fonts[index] if index < len(self.fonts) else PLAIN

    def shown(self, value: float | Text, style: int) -> str:
        code_id, font = self.cells[style] if style < len(self.cells) else (0, 0)
        code, look = self.codes.get(code_id, "General"), self.font(font)
        if not isinstance(value, list):
            return "" if look.struck else shown_number(value, code, from_1904=self.from_1904)
        text = joined(value, look)
        return text and shown_text(text, code)


def joined(text: Text, look: Look = PLAIN) -> str:
    if len(text) == 1 and text[0][1] is None and look == PLAIN:
        return text[0][0]
    runs = Runs()
    for piece, own in text:
        runs.add(piece, own or look)
    return runs.take()


class Sheet:
    def __init__(self, name: str, spend: Callable[[int], None]) -> None:
        self.name = one_line(name) or "Sheet"
        self.grid = Grid(spend)
        self.hidden_rows: set[int] = set()
        self.is_filtered = False
        self.drawn: list[Item] = []
        self._spend = spend
        self._hidden_columns: set[int] = set()
        self._unsaved: list[tuple[int, int]] = []
        self._comments: list[tuple[int, int, str, list[Item]]] = []

    def hide_columns(self, start: int, stop: int) -> None:
        columns = range(max(start, 0), min(stop, WIDEST_SHEET))
        self._spend(len(columns))
        self._hidden_columns.update(columns)

    def put_unsaved_formula(self, row: int, column: int) -> None:
        self.grid.put(row, column, NO_SAVED_VALUE)
        self._unsaved.append((row, column))

    def put_comment(self, row: int, column: int, author: str, items: list[Item]) -> None:
        self._comments.append((row, column, author, items))

    def parts(self) -> list[Part]:
        comments = list(self._shown_comments())
        rows = self.grid.rows(self.hidden_rows, self._hidden_columns)
        parts = [*sheet_blocks(rows, title_level=2), *settled([*comments, *self.drawn]), *self._gaps()]
        heading = [Heading(self.name, 1)] if any(not isinstance(part, Gap) for part in parts) else []
        return [
            replace(part, part=f"{part.part} in the sheet {self.name}") if isinstance(part, Gap) else part
            for part in (*heading, *parts)
        ]

    def _is_shown(self, row: int, column: int) -> bool:
        return row not in self.hidden_rows and column not in self._hidden_columns

    def _shown_comments(self) -> Iterator[Item]:
        """A comment is found by its row's label, which says more than the address does."""
        for row, column, author, items in self._comments:
            if self._is_shown(row, column):
                label = self.grid.label(row, self._hidden_columns)[:60]
                yield from comment(author, items, about=_address(row, column) + (label and f" ({label})"))

    def _gaps(self) -> Iterable[Gap]:
        if cells := [cell for cell in self._unsaved if self._is_shown(*cell)]:
            named = ", ".join(_address(*cell) for cell in cells[:_CELLS_NAMED])
            more = f" and {len(cells) - _CELLS_NAMED:,} more" if len(cells) > _CELLS_NAMED else ""
            yield Gap(
                f"the formula{'s' * (len(cells) > 1)} at {named}{more}",
                "No value was saved. Open the file in a spreadsheet program, and save it again.",
            )
        if self.is_filtered and self.hidden_rows:
            yield Gap("some rows", "A filter hides them. Clear it, and save the file again.")


def _address(row: int, column: int) -> str:
    return f"{numeral(column + 1, 'upperLetter', doubles_letters=False)}{row + 1}"


def missing_sheet(name: str) -> Gap:
    return Gap(f"the sheet {one_line(name)}", "It is missing from the file.")
