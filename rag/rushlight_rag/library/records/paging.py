"""Cursor paging, and the ids that make it simple."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from rushlight_rag.sqlite import Database

Item = TypeVar("Item")


def new_id(prefix: str) -> str:
    """Ids sort by age, so one still works as a cursor after its record is deleted."""
    return f"{prefix}{time.time_ns():016x}{secrets.token_hex(4)}"


@dataclass(frozen=True)
class PageRequest:
    limit: int = 20
    order: Literal["asc", "desc"] = "desc"
    after: str | int | None = None
    before: str | int | None = None


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    has_more: bool


def read_page(
    database: Database,
    query: str,
    values: tuple[Any, ...],
    key: str,
    page: PageRequest,
    build: Callable[..., Item],
) -> Page[Item]:
    """`query` ends in a WHERE clause. With `before` alone, the page is the one that ends at that cursor."""
    ascending = page.order == "asc"
    for cursor, comparison in (page.after, "><"), (page.before, "<>"):
        if cursor is not None:
            query += f" AND {key} {comparison[0 if ascending else 1]} ?"
            values += (cursor,)
    backwards = page.before is not None and page.after is None
    direction = "ASC" if ascending != backwards else "DESC"
    rows = database.execute(f"{query} ORDER BY {key} {direction} LIMIT ?", *values, page.limit + 1)
    items = [build(*row) for row in rows[: page.limit]]
    return Page(items[::-1] if backwards else items, has_more=len(rows) > page.limit)
