"""A table as a question sees it: its records, in named columns, over all the sheets that share its header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import TypeVar

from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.amounts import is_amount, proven_mark
from rushlight_rag.ground.tables.columns import Column, is_blank, sample
from rushlight_rag.ground.tables.days import YEAR, Day, is_date
from rushlight_rag.ground.tables.grids import Grid, Row, read_grids
from rushlight_rag.ground.tables.totals import find_totals, label_of
from rushlight_rag.ground.wording import Wording, words_of
from rushlight_rag.passage import Passage

T = TypeVar("T")

_SAMPLE = 200
_QUARTER = re.compile(r"(?:(?:FY ?)?\d{4} )?[QH][1-4](?:[ /-]\d{2,4})?|FY ?\d{2,4}", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """Rows are known by their index in `rows`, which is also that of their cell in each column."""

    rows: Sequence[Row]
    columns: Sequence[Column]
    records: Sequence[int]
    totals: Sequence[int]
    labels_only: int
    """How many rows are a title or a remark."""
    misread: int
    title: str
    """Its sheet or heading, and its caption."""
    part: Column | None = None
    """Which sheet each row is on, if there are several."""
    is_unfolded: bool = False

    def of_kind(self, kind: str) -> list[Column]:
        return [column for column in self.columns if column.kind == kind]

    def label(self, row: int) -> str:
        return label_of(self.columns[: 1 if self.is_unfolded else 2], row)

    @property
    def unit(self) -> str:
        return "cell" if self.is_unfolded else "row"

    @cached_property
    def naming(self) -> list[Column]:
        """The columns by which a row is called: its names, or else the text that varies most."""
        texts = [column for column in self.of_kind("text") if not column.is_identifier]
        if names := [
            column for column in texts if column.words[-1:] in (("name",), ("surname",), ("title",))
        ]:
            return (
                names
                if all(column.words[0] in ("first", "last", "surname") for column in names)
                else names[:1]
            )
        some = self.records[:_SAMPLE]
        labels = [column for column in self.columns if column.kind != "measure"]
        varied = [column for column in labels if 2 * len({column.cells[row] for row in some}) > len(some)]
        worded = [column for column in varied if column in texts]
        return worded[:1] or list(dict.fromkeys([*varied[:1], *texts[:1]])) or [*labels, *self.columns][:1]

    @cached_property
    def worth(self) -> Column | None:
        """Quantity times price, where no column gives it."""
        measures = self.of_kind("measure")
        counts = [column for column in measures if column.means("quantity")]
        prices = [column for column in measures if column.means("price")]
        others = [column for column in measures if column not in (*counts, *prices)]
        is_given = any(column.means("amount") for column in others) or any("total" in c.words for c in prices)
        if (
            len(counts) != 1
            or len(prices) != 1
            or is_given
            or ("cost" in prices[0].words and len(prices[0].words) == 1)
        ):
            return None
        (count,), (price,) = counts, prices
        products = [
            price.notation.write(a.value * b.value, b.unit) if a and b else ""
            for a, b in zip(count.amounts, price.amounts, strict=True)
        ]
        return Column(f"{count.name} × {price.name}", products, price.notation.mark)

    def by_date(self, part: str) -> Column | None:
        """The "month" or the "year" of each row."""
        wanted = Day(1, part == "month")
        for column in self.of_kind("date"):
            if column.exactness.within(wanted) == wanted:
                return Column(part, [str(day.within(wanted)) if day else "" for day in column.days])
        return None

    @cached_property
    def periods(self) -> list[Column]:
        """The columns that hold one thing for several years, quarters or months."""
        found = [column for column in self.of_kind("measure") if _is_a_period(column.name)]
        return found if len(found) > 1 else []

    @cached_property
    def unfolded(self) -> "Table":
        """With a row for each cell of `periods`, so that a sum can run across them."""
        count = len(self.periods)

        def repeated(items: Sequence[T]) -> list[T]:
            return [item for item in items for _ in range(count)]

        def spread(rows: Sequence[int]) -> list[int]:
            return [row * count + at for row in rows for at in range(count)]

        labels = {
            column: Column(column.name, repeated(column.cells))
            for column in self.columns
            if column.kind != "measure"
        }
        cells = [column.cells[row] for row in range(len(self.rows)) for column in self.periods]
        period = Column("the period", [column.name for column in self.periods] * len(self.rows))
        period.aliases = ("year", "quarter", "month", "period")
        return replace(
            self,
            rows=repeated(self.rows),
            columns=[*labels.values(), period, Column("the figures", cells, self.periods[0].notation.mark)],
            records=spread(self.records),
            totals=spread(self.totals),
            part=self.part and labels.get(self.part),
            is_unfolded=True,
        )


def read_tables(passages: Sequence[Passage]) -> list[Table]:
    alike: dict[tuple[str, ...], list[Grid]] = {}
    for grid in read_grids(passages):
        alike.setdefault(tuple(name.casefold() for name in grid.names), []).append(grid)
    groups = [each for grids in alike.values() for each in _belonging_together(grids)]
    return [table for grids in groups if (table := _table(grids)).records]


def _belonging_together(grids: Sequence[Grid]) -> list[Sequence[Grid]]:
    """Beside a sheet for each month, one of another name may well be their sum."""
    months: list[Grid] = []
    others: list[Sequence[Grid]] = []
    for grid, part in zip(grids, _part_names(grids), strict=True):
        if _is_a_period(part) and not YEAR.fullmatch(part):
            months.append(grid)
        elif not _sums_up(part):
            others.append([grid])
    if len(months) > 1:
        return [months, *others]
    return [[grid] for grid in grids] if _restate(grids) else [grids]


def _restate(grids: Sequence[Grid]) -> bool:
    """Whether sheets give other figures for the same things, as Budget and Actual do. Months add up."""
    parts = _part_names(grids)
    if len(set(parts)) < len(grids) or len(grids) == 1 or all(map(_is_a_period, parts)):
        return False
    keys = [[row.cells[0] for row in grid.rows] for grid in grids]
    return all(len(set(each)) == len(each) and set(each) == set(keys[0]) for each in keys)


def _is_a_period(name: str) -> bool:
    return is_date(name) or bool(_QUARTER.fullmatch(name))


def _table(grids: Sequence[Grid]) -> Table:
    names, parts = grids[0].names, _part_names(grids)
    if len(set(parts)) > 1:  # A sheet of totals repeats the others.
        kept = [(grid, part) for grid, part in zip(grids, parts, strict=True) if not _sums_up(part)]
        grids, parts = [grid for grid, _ in kept] or grids, [part for _, part in kept] or parts
    placed = [(row, part) for grid, part in zip(grids, parts, strict=True) for row in grid.rows]
    whole = [(row, part) for row, part in placed if len(row.cells) == len(names) and row.cells != names]
    rows = [row for row, _ in whole]
    columns = _columns(names, [row.cells for row in rows])
    is_label = [len(names) > 2 and _is_a_label(row.cells) for row in rows]
    totals: list[int] = []
    for _, run in groupby(range(len(rows)), lambda at: whole[at][1]):
        totals += find_totals(columns, [at for at in run if not is_label[at]])
    skipped = set(totals)
    records = [at for at, row in enumerate(rows) if not is_label[at] and at not in skipped and any(row.cells)]
    if sum(is_label) > 1 and is_label[0]:
        columns.append(
            Column(
                "the section",
                _carried_down([max(r.cells) * is_it for r, is_it in zip(rows, is_label, strict=True)]),
            )
        )
    elif _names_each_group_once(columns, records):
        columns[0] = Column(columns[0].name, _carried_down(columns[0].cells))
    part = Column("the sheet or section", [part for _, part in whole]) if len(set(parts)) > 1 else None
    if part:
        part.aliases = ("sheet", "tab", "section")
    title = "" if part else " > ".join(filter(None, [grids[0].heading, grids[0].caption]))
    misread = sum(len(row.cells) != len(names) for row, _ in placed)
    return Table(
        rows, [*columns, *filter(None, [part])], records, totals, sum(is_label), misread, title, part
    )


def _columns(names: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Column]:
    cells = [[row[at] for row in rows] for at in range(len(names))]
    some = [cell for each in cells for cell in sample(each)]
    mark = proven_mark(cell for cell in some if not is_date(cell))
    is_american = any("$" in text or "USD" in text for text in (*names, *some))
    return [
        Column(name or f"column {at + 1}", each, mark, is_american=is_american)
        for at, (name, each) in enumerate(zip(names, cells, strict=True))
    ]


def _part_names(grids: Sequence[Grid]) -> list[str]:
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


def _sums_up(part: str) -> bool:
    wording = Wording(part)
    return (bool(wording.take_all(cues.TOTAL_LABELS)) and not wording.left()) or words_of(part) in (
        ("summary",),
        ("all",),
    )


def _is_a_label(cells: Sequence[str]) -> bool:
    filled = list(filter(None, cells))
    return len(filled) == 1 and bool(cells[0]) and not is_amount(filled[0]) and not is_date(filled[0])


def _names_each_group_once(columns: Sequence[Column], records: Sequence[int]) -> bool:
    """As in a pivot table, whose first column is empty for as long as it stays the same."""
    first = [columns[0].cells[row] for row in records]
    counts = Counter(first)
    has_more_labels = any(column.kind != "measure" for column in columns[1:])
    is_grouped = 3 * counts.pop("", 0) >= len(first) and set(counts.values()) == {1}
    return is_grouped and has_more_labels and not is_blank(first[0]) and columns[0].kind != "measure"


def _carried_down(cells: Sequence[str]) -> list[str]:
    filled = list(cells)
    for at in range(1, len(filled)):
        filled[at] = filled[at] or filled[at - 1]
    return filled
