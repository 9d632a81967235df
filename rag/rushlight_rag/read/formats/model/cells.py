"""Tables whose cells hold stories, as in a text document, a slide or a web page."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass

from rushlight_rag.read.formats.model.grid import Grid
from rushlight_rag.read.formats.model.story import Item, asides_of, flat_text
from rushlight_rag.read.formats.tables import row_blocks


@dataclass(slots=True)
class Cell:
    items: list[Item]
    left: int
    right: int
    """Edges are column numbers, or lengths where the format has no columns."""
    rows: int = 1
    continues_above: bool = False


def table_items(
    rows: list[list[Cell]], spend: Callable[[int], None], page: int | None = None, slack: int = 0
) -> list[Item]:
    """Edges within `slack` of each other are one edge."""
    cells = [cell for row in rows for cell in row]
    only_lays_out = all(len(row) < 2 for row in rows) or (
        len(rows) == 1 and any(len(cell.items) > 1 for cell in cells)
    )
    if only_lays_out:
        return [item for cell in cells for item in cell.items]
    _line_up(rows)
    edges: list[int] = []
    for edge in sorted({cell.left for cell in cells} | {cell.right for cell in cells}):
        if not edges or edge - edges[-1] > slack:
            edges.append(edge)
    grid = Grid(spend)
    placed: list[tuple[int, range, Cell]] = []
    above: dict[int, Cell] = {}
    for number, row in enumerate(rows):
        column = -1
        for cell in row:
            column = max(column + 1, bisect_right(edges, cell.left) - 1)
            text = flat_text(cell.items)
            if cell.continues_above and not text and column in above:
                above[column].rows += 1
            else:
                above[column] = cell
                grid.put(number, column, text)
                placed.append((number, range(column, bisect_right(edges, cell.right) - 1), cell))
    for number, columns, cell in placed:
        grid.merge(range(number, number + cell.rows), columns)
    return [*row_blocks(grid.rows(), page), *(item for cell in cells for item in asides_of(cell.items))]


def _line_up(rows: list[list[Cell]]) -> None:
    """A full row whose borders were dragged a little is still under the same names."""
    fullest = max(rows, key=len)
    for row in rows:
        pairs = list(zip(row, fullest, strict=False))
        if len(row) == len(fullest) and all(a.left < b.right and b.left < a.right for a, b in pairs):
            for cell, model in pairs:
                cell.left, cell.right = model.left, model.right
