"""What is to be worked out from a table."""

from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from rushlight_rag.ground.tables.columns import Column
from rushlight_rag.ground.tables.table import Table

Operation = Literal["sum", "average", "median", "count", "list"]


@dataclass(frozen=True)
class Condition:
    column: Column
    said: str
    """As the answer states it: "Region is North"."""
    rows: Set[int]
    is_lookup: bool = False
    """Whether it names cells, which a search finds as well."""
    alternatives: int = 1


@dataclass(frozen=True)
class Plan:
    table: Table
    operation: Operation | None
    """How rows are combined. An extreme needs none."""
    extreme: Literal["highest", "lowest"] | None = None
    measures: tuple[Column, ...] = ()
    conditions: tuple[Condition, ...] = ()
    group: Column | None = None
    """What to combine by. For a count with neither an extreme nor `is_broken_down`, whose values to count."""
    is_broken_down: bool = False
    is_a_share: bool = False
    is_of_one_row: bool = False
    """As "the largest order" is, where "the highest sales" may be a total."""
    shown: tuple[Column, ...] = ()
    places: range = range(1)
    """Which of the ranked rows: the first, the second, the first three."""
    unknown: tuple[str, ...] = ()
    """The question's words that mean nothing in this table."""
    lacks_a_name: bool = False
    """Whether one of those narrows the question, as a name does."""
    is_loose: bool = False
    """Whether a condition rests on a word that is only a part of its cells."""
    is_guessed: bool = False
    """Whether a word such as "players" or "won" was taken for its rows, though nothing in it says so."""
    fit: int = 0
    """How many of the question's words name something in this table."""

    @cached_property
    def rows(self) -> list[int]:
        return [row for row in self.table.records if all(row in each.rows for each in self.conditions)]
