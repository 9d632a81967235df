"""Prints text, tables and JSON for a terminal or a pipe."""

import json
import re
from collections.abc import Sequence

import typer

# A model, a document or a file's name must not be able to send commands to the terminal.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(text: str, *, end: str = "\n", err: bool = False) -> None:
    typer.echo(_CONTROL_CHARACTERS.sub("", text) + end, nl=False, err=err)


def one_line(text: str) -> str:
    return " ".join(_CONTROL_CHARACTERS.sub(" ", text).split())


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Padded by hand, since a table that fits the terminal would cut the names that people need to copy."""
    cells = [list(map(one_line, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def show_table(rows: Sequence[Sequence[str]]) -> None:
    show("\n".join(table(rows)))


def show_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=2))
