"""Which stores a request asks: those in its URL, its model's name and its `rag` field."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from rushlight.api.common.fields import Positive, invalid
from rushlight.api.http.body import Wire
from rushlight.api.http.dialect import Caller
from rushlight.chat.turn import Grounding


class RagOptions(Wire):
    model_config = ConfigDict(extra="forbid")

    vector_store_ids: list[str] = Field([], max_length=16)
    top_k: Annotated[int, Field(gt=0, le=50)] | None = None
    max_context_tokens: Positive | None = None
    filters: dict[str, Any] | None = None
    paths: list[Annotated[str, Field(min_length=1, max_length=4096)]] = Field([], max_length=64)
    mode: Literal["generative", "extractive"] = "generative"
    append_sources: bool | None = None
    append_warning: bool | None = None


def grounding_of(
    rag: RagOptions | None, caller: Caller, *, shows_only_text: bool = False
) -> Grounding | None:
    if not caller.stores and rag is None:
        return None
    caller.check_may_use("rag")
    rag = rag or RagOptions()
    if not (stores := tuple(dict.fromkeys([*caller.stores, *rag.vector_store_ids]))):
        raise invalid("rag.vector_store_ids", "name at least one vector store")
    options = rag.model_dump(exclude={"vector_store_ids"})
    if shows_only_text and rag.append_sources is None:
        options["append_sources"] = True
    return Grounding(stores, caller.server_url, **options)
