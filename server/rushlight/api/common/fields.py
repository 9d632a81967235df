"""The types of request fields that several APIs have, and their refusals."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from rushlight.errors import RushlightError

Json = dict[str, Any]
ModelName = Annotated[str, Field(min_length=1, max_length=4096)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Temperature = Annotated[float, Field(ge=0, le=2)]
Penalty = Annotated[float, Field(ge=-2, le=2)]
RepetitionPenalty = Annotated[float, Field(ge=0.01, le=100)]
Seed = Annotated[int, Field(ge=-(2**63), lt=2**64)]
Positive = Annotated[int, Field(gt=0)]
# llama.cpp, LM Studio and their apps write -1 for no cap.
NO_CAP = BeforeValidator(lambda value: None if value == -1 else value)
Cap = Annotated[Positive | None, NO_CAP]
TopLogprobs = Annotated[int, Field(ge=0, le=20)]
ToolName = Annotated[str, Field(pattern=r"^[\w.:-]{1,128}$")]
# Options that would change the answer, with the values that would not, and what to do instead.
Refusals = Mapping[str, tuple[list[Any], str]]
TOOL_SCHEMA = re.compile(r"tools\[(\d+)\]\.parameters")


def invalid(param: str, problem: str) -> RushlightError:
    return RushlightError("invalid_request", f"{param}: {problem}.", param=param)


def unsupported(param: str, advice: str) -> RushlightError:
    return RushlightError("unsupported_option", f"{param} is not supported. {advice}", param=param)


def not_text(param: str, kind: str) -> RushlightError:
    return RushlightError(
        "unsupported_content",
        f"{param} is {kind!r}, and Rushlight's models read text only. Send text, or upload a document.",
        param=param,
    )


def would_matter(key: str, value: Any, refusals: Refusals) -> bool:
    return key not in refusals or value not in refusals[key][0]


def check_refusals(given: Mapping[str, Any], refusals: Refusals, within: str = "") -> None:
    for key, (_, advice) in refusals.items():
        if key in given and would_matter(key, given[key], refusals):
            raise unsupported(within + key, advice)


def wanted_logprobs(logprobs: bool, top_logprobs: int) -> int | None:
    """As a `Turn` takes them."""
    if top_logprobs and not logprobs:
        raise invalid("top_logprobs", "it needs logprobs: true")
    return top_logprobs if logprobs else None


def renamed(
    path: str, names: Mapping[str, str], *, tool_schema: str = "function.parameters", sampling: str = ""
) -> str:
    """A path into a `Turn`, in the words of an API that keeps a tool's schema and its samplers there."""
    if tool := TOOL_SCHEMA.fullmatch(path):
        return f"tools[{tool[1]}].{tool_schema}"
    field, dot, rest = path.partition(".")
    if field == "sampling":
        return sampling + rest
    return {"grounding": "rag", **names}.get(field, field) + dot + rest
