"""Reads BFCL cases as OpenAI requests, and judges calls by the rules of BFCL's own syntax-tree check."""

import json
import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_TYPES = {"dict": "object", "float": "number", "tuple": "array"}

Call = tuple[str, dict[str, Any]]


@dataclass(frozen=True)
class Case:
    id: str
    messages: list[dict[str, str]]
    functions: list[dict[str, Any]]
    expected: list[dict[str, dict[str, list[Any]]]]  # for each call, each argument's accepted values

    @property
    def tools(self) -> list[dict[str, Any]]:
        return [{"type": "function", "function": function} for function in self.functions]

    def is_right(self, calls: list[Call]) -> bool:
        """Every expected call was made, in any order, and no other."""
        unmatched = list(calls)
        for expectation in self.expected:
            ((name, accepted),) = expectation.items()
            match = next((call for call in unmatched if call[0] == name and _fits(call[1], accepted)), None)
            if match is None:
                return False
            unmatched.remove(match)
        return not unmatched


def read_cases(data: Path, category: str, sample: int | None) -> list[Case]:
    """The first `sample` cases, after a seeded shuffle."""
    rows = [json.loads(line) for line in (data / "bfcl" / f"{category}.jsonl").read_bytes().splitlines()]
    random.Random(0).shuffle(rows)
    return [
        Case(
            row["id"],
            row["question"][0],
            [function | {"parameters": _schema(function["parameters"])} for function in row["function"]],
            row["ground_truth"],
        )
        for row in rows[:sample]
    ]


def _schema(node: dict[str, Any]) -> dict[str, Any]:
    schema = dict(node)
    if schema.get("type") == "any":
        del schema["type"]
    elif "type" in schema:
        schema["type"] = _TYPES.get(schema["type"], schema["type"])
    if "properties" in schema:
        schema["properties"] = {name: _schema(item) for name, item in schema["properties"].items()}
    if "items" in schema:
        schema["items"] = _schema(schema["items"])
    return schema


def _fits(arguments: dict[str, Any], accepted: dict[str, list[Any]]) -> bool:
    return arguments.keys() <= accepted.keys() and all(
        any(_same(arguments[name], value) for value in values) if name in arguments else "" in values
        for name, values in accepted.items()
    )


def _same(given: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        listed = {name: value if isinstance(value, list) else [value] for name, value in wanted.items()}
        return isinstance(given, dict) and _fits(given, listed)
    if isinstance(wanted, list):
        return isinstance(given, list) and len(given) == len(wanted) and all(map(_same, given, wanted))
    if isinstance(wanted, str):
        return isinstance(given, str) and _standard(given) == _standard(wanted)
    return isinstance(given, bool) == isinstance(wanted, bool) and given == wanted


def _standard(text: str) -> str:
    return re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"')
