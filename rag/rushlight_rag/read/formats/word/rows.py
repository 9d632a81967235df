"""DOC and RTF have no tables, only paragraphs that say how deep in one they are, and marks that end cells."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from rushlight_rag.read.formats.model.cells import Cell, table_items
from rushlight_rag.read.formats.model.story import Item
from rushlight_rag.read.formats.word.fields import FieldStory

_SLACK_TWIPS = 60
_DEEPEST_TABLE = 64


class CellShape(NamedTuple):
    right: int
    continues_left: bool = False
    continues_above: bool = False


@dataclass(slots=True)
class _Table:
    rows: list[list[Cell]] = field(default_factory=list)
    cells: list[list[Item]] = field(default_factory=list)
    content: list[Item] = field(default_factory=list)


class TabledStory(FieldStory):
    def __init__(self, spend: Callable[[int], None]) -> None:
        super().__init__()
        self._spend = spend
        self._open = [_Table()]  # The first is the story itself.

    def place(self, depth: int) -> None:
        """Puts the paragraphs that have ended into the cell that is open at this depth."""
        depth = min(max(depth, 0), _DEEPEST_TABLE)
        while len(self._open) > depth + 1:
            table = self._open.pop()
            unended = [item for cell in (*table.cells, table.content) for item in cell]
            self._open[-1].content += table_items(table.rows, self._spend, slack=_SLACK_TWIPS) + unended
        self._open += [_Table() for _ in range(depth + 1 - len(self._open))]
        self._open[-1].content += self._items
        self._items = []

    def end_cell(self, depth: int) -> None:
        self.place(max(depth, 1))
        table = self._open[-1]
        table.cells.append(table.content)
        table.content = []

    def end_row(self, depth: int, left: int, shapes: list[CellShape]) -> None:
        self.place(max(depth, 1))
        table = self._open[-1]
        row: list[Cell] = []
        for index, items in enumerate(table.cells):
            shape = shapes[index] if index < len(shapes) else CellShape(left + 1000)
            if row and shape.continues_left and not items:
                row[-1].right = shape.right
            else:
                row.append(Cell(items, left, shape.right, continues_above=shape.continues_above))
            left = shape.right
        table.rows.append(row)
        table.cells = []

    def finish(self) -> list[Item]:
        super().finish()
        self.place(0)
        return self._open[0].content
