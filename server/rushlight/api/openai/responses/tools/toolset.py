"""What the model is offered: one flat list of functions, and a choice among them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from rushlight.api.common.fields import invalid, unsupported
from rushlight.api.http.body import Wire
from rushlight.api.openai.responses.tools.kinds import (
    AnyTool,
    CustomTool,
    FileSearchTool,
    FunctionTool,
    HostedTool,
    NamespaceTool,
)
from rushlight.chat.turn import Tool, ToolChoice

_CALLED_BY_NAME = ("function", "custom")


class NamedTool(Wire):
    type: str
    name: str | None = None
    namespace: str | None = None


class ChosenTools(NamedTool):
    mode: Literal["auto", "required"] = "auto"
    tools: list[NamedTool] = []

    def described(self) -> dict[str, Any]:
        if self.type != "allowed_tools":
            return self.model_dump(include={"type", "name"}, exclude_none=True)
        return self.model_dump(include={"type", "mode", "tools"}, exclude_none=True)


Chosen = Literal["auto", "none", "required"] | ChosenTools


@dataclass(frozen=True)
class Offered:
    tool: Tool
    given: FunctionTool | CustomTool
    namespace: str | None
    param: str


@dataclass(frozen=True)
class Toolset:
    offered: Sequence[Offered]
    choice: ToolChoice
    search: FileSearchTool | None  # None also where `tool_choice` rules it out
    search_param: str
    hosted: Sequence[str]  # the types of those that the model is not offered


def flat_name(item: Mapping[str, Any]) -> str:
    """What the model calls a tool. Only the marks that every upstream allows in a name are added."""
    namespace, name = item.get("namespace"), item["name"]
    return f"{namespace.rstrip('_')}__{name}" if namespace else str(name)


def to_toolset(lists: Mapping[str, Sequence[AnyTool]], chosen: Chosen, parallel: bool) -> Toolset:
    """`lists` are by their place in the request. A later one's tool replaces an earlier one's of its name."""
    offered: list[Offered] = []
    hosted, search, search_param = [], None, ""
    for place, tools in lists.items():
        added = []
        for param, namespace, tool in _flattened(tools, place):
            if isinstance(tool, HostedTool):
                hosted.append(tool.type)
            elif not isinstance(tool, FileSearchTool):
                added.append(_offer(tool, namespace, param))
            elif search:
                raise invalid(param, "give one file_search tool, with all of the stores in it")
            else:
                search, search_param = tool, param
        names = {offer.tool.name for offer in added}
        offered = [offer for offer in offered if offer.tool.name not in names] + added
    choice, may_search = _choice(chosen, offered, parallel, has_search=search is not None)
    search = search if may_search else None
    if search and not (offered if choice.allowed is None else choice.allowed):
        choice = replace(choice, mode="none")  # The search is the call that may have been required.
    return Toolset(offered, choice, search, search_param, list(dict.fromkeys(hosted)))


def _flattened(
    tools: Sequence[AnyTool], place: str
) -> Iterator[tuple[str, NamespaceTool | None, FunctionTool | CustomTool | FileSearchTool | HostedTool]]:
    for at, tool in enumerate(tools):
        if isinstance(tool, NamespaceTool):
            yield from ((f"{place}[{at}].tools[{n}]", tool, member) for n, member in enumerate(tool.tools))
        else:
            yield f"{place}[{at}]", None, tool


def _offer(given: FunctionTool | CustomTool, namespace: NamespaceTool | None, param: str) -> Offered:
    # A namespace's description can be an MCP server's whole manual, so only its first tool carries it.
    lead = namespace.description if namespace and namespace.tools[0] is given else None
    group = namespace.name if namespace else None
    name = flat_name({"name": given.name, "namespace": group})
    return Offered(
        given.to_tool(name, "\n".join(filter(None, (lead, given.description)))), given, group, param
    )


def _choice(
    chosen: Chosen, offered: Sequence[Offered], parallel: bool, *, has_search: bool
) -> tuple[ToolChoice, bool]:
    if isinstance(chosen, str):
        return ToolChoice(chosen, parallel=parallel), chosen != "none"
    if chosen.type == "allowed_tools":
        named = {f"tool_choice.tools[{at}]": tool for at, tool in enumerate(chosen.tools)}
        choice = ToolChoice(chosen.mode, parallel=parallel)
    elif chosen.type in (*_CALLED_BY_NAME, "file_search"):
        named, choice = {"tool_choice": chosen}, ToolChoice("required", parallel=False)
    else:
        raise unsupported("tool_choice.type", f"Rushlight hosts only file_search, so not {chosen.type!r}.")
    names_search = any(tool.type == "file_search" for tool in named.values())
    if names_search and not has_search:
        raise invalid("tool_choice", "file_search is not among the tools")
    allowed = tuple(name for param, tool in named.items() for name in _meant(tool, offered, param))
    return replace(choice, allowed=allowed), names_search or chosen.type != "allowed_tools"


def _meant(named: NamedTool, offered: Sequence[Offered], param: str) -> list[str]:
    """A bare name also finds a tool in a namespace, unless one outside has it."""
    if named.type == "namespace":
        return [offer.tool.name for offer in offered if offer.namespace and offer.namespace == named.name]
    if named.type not in _CALLED_BY_NAME:
        return []
    if not named.name:
        raise invalid(f"{param}.name", "name the function")
    name = flat_name(named.model_dump())
    if any(offer.tool.name == name for offer in offered):
        return [name]
    return [offer.tool.name for offer in offered if offer.given.name == name] or [name]
