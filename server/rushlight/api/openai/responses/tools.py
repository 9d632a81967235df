"""A request's tools: functions for the model, and `file_search`, which the server runs itself."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from rushlight.api.common.fields import Fraction, ToolName, invalid, unsupported
from rushlight.api.http.body import Wire
from rushlight.chat.turn import Grounding, Tool, ToolChoice

_ONLY_OURS = "The tools are function and file_search; Rushlight hosts no other, so not {!r}."


class FunctionTool(Wire):
    type: Literal["function"]
    name: ToolName
    description: str | None = None
    parameters: dict[str, Any] = {"type": "object", "properties": {}}
    strict: bool = Field(True, description="Arguments follow their schema either way.")


class RankingOptions(Wire):
    score_threshold: Fraction | None = None


class FileSearchTool(Wire):
    type: Literal["file_search"]
    vector_store_ids: list[str] = Field(max_length=16)
    max_num_results: Annotated[int, Field(gt=0, le=50)] | None = None
    filters: dict[str, Any] | None = None
    ranking_options: RankingOptions = RankingOptions()

    def ground(self, asked: Grounding | None, server_url: str, param: str) -> Grounding:
        """Adds to what the base URL and the `rag` field have asked for."""
        ranking = self.ranking_options.model_extra or {}
        if "hybrid_search" in ranking:
            raise unsupported(f"{param}.ranking_options.hybrid_search", "The two searches weigh the same.")
        asked = asked or Grounding((), server_url)
        if self.filters is not None and asked.filters is not None:
            raise invalid(f"{param}.filters", "rag.filters is given too; send one of them")
        if not (stores := tuple(dict.fromkeys([*asked.stores, *self.vector_store_ids]))):
            raise invalid(f"{param}.vector_store_ids", "name at least one vector store")
        return replace(
            asked,
            stores=stores,
            top_k=self.max_num_results or asked.top_k,
            filters=asked.filters if self.filters is None else self.filters,
            always_search=True,
            score_threshold=self.ranking_options.score_threshold,
        )


class OtherTool(Wire):
    type: str


def _tool_tag(value: Any) -> str:
    kind = value.get("type") if isinstance(value, dict) else getattr(value, "type", None)
    return str(kind).capitalize() if kind in ("function", "file_search") else "Other"


AnyTool = Annotated[
    Annotated[FunctionTool, Tag("Function")]
    | Annotated[FileSearchTool, Tag("File_search")]
    | Annotated[OtherTool, Tag("Other")],
    Discriminator(_tool_tag),
]


class NamedTool(Wire):
    type: str
    name: str | None = None

    def function_name(self, param: str) -> str | None:
        """None for `file_search`."""
        if self.type not in ("function", "file_search"):
            raise unsupported(f"{param}.type", _ONLY_OURS.format(self.type))
        if self.type == "function" and not self.name:
            raise invalid(f"{param}.name", "name the function")
        return self.name if self.type == "function" else None


class ChosenTools(NamedTool):
    mode: Literal["auto", "required"] = "auto"
    tools: list[NamedTool] = []

    def described(self) -> dict[str, Any]:
        if self.type != "allowed_tools":
            return self.model_dump(include={"type", "name"}, exclude_none=True)
        return self.model_dump(include={"type", "mode", "tools"}, exclude_none=True)


Chosen = Literal["auto", "none", "required"] | ChosenTools


@dataclass(frozen=True)
class Toolset:
    functions: tuple[Tool, ...]
    choice: ToolChoice
    search: FileSearchTool | None  # None also where `tool_choice` rules it out


def to_toolset(tools: Sequence[AnyTool], chosen: Chosen, parallel: bool) -> Toolset:
    functions, search = [], None
    for at, tool in enumerate(tools):
        if isinstance(tool, FunctionTool):
            functions.append(Tool(tool.name, tool.description or "", tool.parameters))
        elif not isinstance(tool, FileSearchTool):
            raise unsupported(f"tools[{at}].type", _ONLY_OURS.format(tool.type))
        elif search:
            raise invalid(f"tools[{at}]", "give one file_search tool, with all of the stores in it")
        else:
            search = tool
    choice, may_search = _choice(chosen, parallel, has_search=search is not None)
    search = search if may_search else None
    if search and not (functions if choice.allowed is None else choice.allowed):
        choice = replace(choice, mode="none")  # The search is the call that may have been required.
    return Toolset(tuple(functions), choice, search)


def _choice(chosen: Chosen, parallel: bool, *, has_search: bool) -> tuple[ToolChoice, bool]:
    if isinstance(chosen, str):
        return ToolChoice(chosen, parallel=parallel), chosen != "none"
    if chosen.type == "allowed_tools":
        names = [tool.function_name(f"tool_choice.tools[{at}]") for at, tool in enumerate(chosen.tools)]
        choice, may_search = ToolChoice(chosen.mode, tuple(filter(None, names)), parallel), None in names
    else:
        names = [chosen.function_name("tool_choice")]
        choice, may_search = ToolChoice("required", tuple(filter(None, names)), parallel=False), True
    if None in names and not has_search:
        raise invalid("tool_choice", "file_search is not among the tools")
    return choice, may_search


def described(tool: AnyTool) -> dict[str, Any]:
    """As a response repeats it, without the keys that were ignored."""
    unknown: dict[str, Any] = dict.fromkeys(tool.ignored, True)
    if isinstance(tool, FileSearchTool):
        unknown["ranking_options"] = set(tool.ranking_options.ignored)
    return tool.model_dump(exclude=unknown, exclude_none=True)
