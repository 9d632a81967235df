"""Input items as clients send them, and the one full form in which they are stored and listed."""

import secrets
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from rushlight.api.common.fields import invalid, unsupported
from rushlight.api.http.body import Wire
from rushlight.api.openai.responses.tools.kinds import AnyTool
from rushlight.errors import RushlightError
from rushlight.state.responses import Item

Id = Annotated[str, Field(min_length=1, max_length=256)]

_ID_PREFIXES = {
    "message": "msg",
    "reasoning": "rs",
    "function_call": "fc",
    "function_call_output": "fco",
    "custom_tool_call": "ctc",
    "custom_tool_call_output": "ctco",
    "file_search_call": "fs",
}
_KINDS = (*_ID_PREFIXES, "item_reference", "additional_tools")
CALLS = ("function_call", "custom_tool_call")
RESULTS = ("function_call_output", "custom_tool_call_output")
_TEXT_PARTS = ("input_text", "output_text", "text", "refusal", "reasoning_text", "summary_text")


def new_item_id(kind: str) -> str:
    return f"{_ID_PREFIXES[kind]}_{secrets.token_hex(16)}"


def new_item(kind: str, item_id: str | None = None, status: str = "completed", **fields: Any) -> Item:
    return {"id": item_id or new_item_id(kind), "type": kind, "status": status, **fields}


def text_part(kind: str, text: str) -> dict[str, Any]:
    return {"type": kind, "text": text} | (
        {"annotations": [], "logprobs": []} if kind == "output_text" else {}
    )


class Part(Wire):
    type: str
    text: str | None = None
    refusal: str | None = None

    def read(self, param: str) -> str:
        if self.type not in _TEXT_PARTS:
            raise RushlightError(
                "unsupported_content",
                f"{param} is {self.type!r}, and Rushlight's models read text only. "
                "Send text, or add the document to a vector store and use file_search.",
                param=param,
            )
        field = "refusal" if self.type == "refusal" else "text"
        text: str | None = getattr(self, field)
        if text is None:
            raise invalid(f"{param}.{field}", "it is missing")
        return text


def _parts(content: str | list[Part], kind: str, param: str) -> list[dict[str, Any]]:
    if isinstance(content, str):
        return [text_part(kind, content)]
    return [text_part(kind, part.read(f"{param}[{at}]")) for at, part in enumerate(content)]


class _Identified(Wire):
    id: Annotated[str, Field(max_length=256)] | None = None


class MessageItem(_Identified):
    type: Literal["message"] = "message"
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[Part]

    def in_full(self, param: str) -> Item:
        if (self.model_extra or {}).get("tool_calls"):
            raise unsupported(f"{param}.tool_calls", "Send each call as a function_call item.")
        kind = "output_text" if self.role == "assistant" else "input_text"
        content = _parts(self.content, kind, f"{param}.content")
        return new_item(self.type, self.id, role=self.role, content=content)


class ReasoningItem(_Identified):
    type: Literal["reasoning"]
    summary: list[Part] = []
    content: list[Part] = []

    def in_full(self, param: str) -> Item:
        summary = _parts(self.summary, "summary_text", f"{param}.summary")
        content = _parts(self.content, "reasoning_text", f"{param}.content")
        return new_item(self.type, self.id, summary=summary, content=content)


class _CallItem(_Identified):
    type: str
    call_id: Id
    name: Id
    namespace: Annotated[str, Field(max_length=256)] | None = None

    def in_full(self, param: str) -> Item:
        fields = self.model_dump(exclude={"id", "type", *self.ignored}, exclude_none=True)
        return new_item(self.type, self.id, **fields)


class FunctionCallItem(_CallItem):
    type: Literal["function_call"]
    arguments: str


class CustomCallItem(_CallItem):
    type: Literal["custom_tool_call"]
    input: str


class ResultItem(_Identified):
    type: Literal["function_call_output", "custom_tool_call_output"]
    call_id: Id | None = None
    name: Id | None = None
    output: str | list[Part]

    def in_full(self, param: str) -> Item:
        given = self.output
        output = given if isinstance(given, str) else _parts(given, "input_text", f"{param}.output")
        return new_item(self.type, self.id, call_id=self.call_id, output=output)


class FileSearchItem(_Identified):
    type: Literal["file_search_call"]
    queries: list[str] = []

    def in_full(self, param: str) -> Item:
        return new_item(self.type, self.id, queries=self.queries, results=None)


class ItemReference(Wire):
    type: Literal["item_reference"] = "item_reference"
    id: Id


class AdditionalTools(Wire):
    """Offered beside the request's `tools`, and like them no part of the stored conversation."""

    type: Literal["additional_tools"]
    tools: list[AnyTool]


class OtherItem(Wire):
    type: str

    def in_full(self, param: str) -> Item:
        known = ", ".join(_KINDS)
        raise unsupported(f"{param}.type", f"An item is one of {known}; this one is {self.type!r}.")


def _item_tag(value: Any) -> str:
    # Tags are capitalised, which keeps them out of an error's `param`.
    if not isinstance(value, dict):
        return "Message"
    is_bare_id = value.get("id") is not None and value.get("role") is None and value.get("content") is None
    kind = value.get("type") or ("item_reference" if is_bare_id else "message")
    return str(kind).capitalize() if kind in _KINDS else "Other"


InputItem = Annotated[
    Annotated[MessageItem, Tag("Message")]
    | Annotated[ReasoningItem, Tag("Reasoning")]
    | Annotated[FunctionCallItem, Tag("Function_call")]
    | Annotated[ResultItem, Tag("Function_call_output")]
    | Annotated[CustomCallItem, Tag("Custom_tool_call")]
    | Annotated[ResultItem, Tag("Custom_tool_call_output")]
    | Annotated[FileSearchItem, Tag("File_search_call")]
    | Annotated[ItemReference, Tag("Item_reference")]
    | Annotated[AdditionalTools, Tag("Additional_tools")]
    | Annotated[OtherItem, Tag("Other")],
    Discriminator(_item_tag),
]
