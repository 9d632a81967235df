"""The kinds of tool that a request can offer."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from rushlight.api.common.fields import Fraction, ToolName, invalid, unsupported
from rushlight.api.http.body import Wire
from rushlight.chat.freeform import freeform_tool
from rushlight.chat.turn import Grounding, InputGrammar, Tool


class _Described(Wire):
    def described(self) -> dict[str, Any]:
        """As a response repeats it, without the keys that were ignored."""
        return self.model_dump(exclude=set(self.ignored), exclude_none=True)


class FunctionTool(_Described):
    type: Literal["function"]
    name: ToolName
    description: str | None = None
    parameters: dict[str, Any] = {"type": "object", "properties": {}}
    strict: bool = Field(False, description="Refuse a schema that cannot be enforced, rather than relax it.")

    def to_tool(self, name: str, description: str) -> Tool:
        return Tool(name, description, self.parameters, self.strict)


class TextInput(Wire):
    type: Literal["text"]


class GrammarInput(Wire):
    type: Literal["grammar"]
    syntax: Literal["lark", "regex"]
    definition: str


class CustomTool(_Described):
    type: Literal["custom"]
    name: ToolName
    description: str | None = None
    format: GrammarInput | TextInput | None = None

    def to_tool(self, name: str, description: str) -> Tool:
        form = self.format
        grammar = InputGrammar(form.syntax, form.definition) if isinstance(form, GrammarInput) else None
        return freeform_tool(name, description, grammar)


class HostedTool(Wire):
    """One that OpenAI runs or defines, such as `web_search`."""

    type: str


def _tag_among(*kinds: str) -> Discriminator:
    def tag(value: Any) -> str:
        kind = value.get("type") if isinstance(value, dict) else getattr(value, "type", None)
        return str(kind).capitalize() if kind in kinds else "Hosted"

    return Discriminator(tag)


_Member = (
    Annotated[FunctionTool, Tag("Function")]
    | Annotated[CustomTool, Tag("Custom")]
    | Annotated[HostedTool, Tag("Hosted")]
)


class NamespaceTool(_Described):
    type: Literal["namespace"]
    name: ToolName
    description: str = ""
    tools: list[Annotated[_Member, _tag_among("function", "custom")]]

    def described(self) -> dict[str, Any]:
        members = [tool.described() for tool in self.tools if not isinstance(tool, HostedTool)]
        return super().described() | {"tools": members}


class RankingOptions(_Described):
    score_threshold: Fraction | None = None


class FileSearchTool(_Described):
    type: Literal["file_search"]
    vector_store_ids: list[str] = Field(max_length=16)
    max_num_results: Annotated[int, Field(gt=0, le=50)] | None = None
    filters: dict[str, Any] | None = None
    ranking_options: RankingOptions = RankingOptions()

    def described(self) -> dict[str, Any]:
        return super().described() | {"ranking_options": self.ranking_options.described()}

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


AnyTool = Annotated[
    _Member | Annotated[NamespaceTool, Tag("Namespace")] | Annotated[FileSearchTool, Tag("File_search")],
    _tag_among("function", "custom", "namespace", "file_search"),
]
