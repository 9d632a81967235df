"""A table as a question sees it: its records, in named columns, over all the sheets that share its header."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from rushlight_rag.ground.tables.columns import Column
from rushlight_rag.ground.tables.days import Day, is_a_period
from rushlight_rag.ground.tables.grids import Row
from rushlight_rag.ground.tables.totals import label_of

T = TypeVar("T")

_SAMPLE = 200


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
        found = [column for column in self.of_kind("measure") if is_a_period(column.name)]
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
