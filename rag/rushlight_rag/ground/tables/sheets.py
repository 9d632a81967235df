"""Which sheets or sections with one header are one table, and what each is called."""

from collections.abc import Sequence

from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.days import YEAR, is_a_period
from rushlight_rag.ground.tables.grids import Grid
from rushlight_rag.ground.wording import Wording, words_of


def belonging_together(grids: Sequence[Grid]) -> list[Sequence[Grid]]:
    """Beside a sheet for each month, one of another name may well be their sum."""
    months: list[Grid] = []
    others: list[Sequence[Grid]] = []
    for grid, part in zip(grids, part_names(grids), strict=True):
        if is_a_period(part) and not YEAR.fullmatch(part):
            months.append(grid)
        elif not sums_up(part):
            others.append([grid])
    if len(months) > 1:
        return [months, *others]
    return [[grid] for grid in grids] if _restate(grids) else [grids]


def _restate(grids: Sequence[Grid]) -> bool:
    """Whether sheets give other figures for the same things, as Budget and Actual do. Months add up."""
    parts = part_names(grids)
    if len(set(parts)) < len(grids) or len(grids) == 1 or all(map(is_a_period, parts)):
        return False
    keys = [[row.cells[0] for row in grid.rows] for grid in grids]
    return all(len(set(each)) == len(each) and set(each) == set(keys[0]) for each in keys)


def part_names(grids: Sequence[Grid]) -> list[str]:
    """What tells them apart: the first heading in which they differ, or else their captions."""
    paths = [grid.heading.split(" > ") for grid in grids]
    for depth in range(max(map(len, paths))):
        if len(set(names := [path[min(depth, len(path) - 1)] for path in paths])) > 1:
            return names
    is_paged = len({grid.rows[0].line.passage.page for grid in grids}) > 1
    captions = [grid.caption for grid in grids]
    return (
        captions
        if all(captions) and not (is_paged and len(set(captions)) < len(grids))
        else [""] * len(grids)
    )


def sums_up(part: str) -> bool:
    wording = Wording(part)
    return (bool(wording.take_all(cues.TOTAL_LABELS)) and not wording.left()) or words_of(part) in (
        ("summary",),
        ("all",),
    )
