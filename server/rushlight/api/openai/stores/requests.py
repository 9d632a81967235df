"""The request types of the vector store routes, with OpenAI's limits."""

from typing import Annotated, Literal, Self

from fastapi import Depends, Query
from pydantic import ConfigDict, Field, model_validator

from rushlight.api.common.fields import invalid
from rushlight.api.http.body import Strict, Wire
from rushlight_rag.library import Options, PageRequest, StoreDraft
from rushlight_rag.limits import MOST_STORE_NAME_CHARACTERS

_MOST_FILES = 2000

_Key = Annotated[str, Field(min_length=1, max_length=64)]
_Value = Annotated[str, Field(max_length=512)]
_Whole = Annotated[int, Field(ge=-(2**63), lt=2**63)]
_Attributes = Annotated[dict[_Key, _Value | bool | _Whole | float], Field(max_length=16)]
_Metadata = Annotated[dict[_Key, _Value], Field(max_length=16)]
_Name = Annotated[str, Field(max_length=MOST_STORE_NAME_CHARACTERS)]


def _page(
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    order: Literal["asc", "desc"] = "desc",
    after: str | None = None,
    before: str | None = None,
) -> PageRequest:
    return PageRequest(limit, order, after, before)


Paging = Annotated[PageRequest, Depends(_page)]


class Closed(Wire):
    """Refuses an unknown key, as OpenAI does here: a misspelt `filters` must not return everything."""

    model_config = ConfigDict(extra="forbid")


class _Update(Strict):
    """Here a null clears a field, and leaving its key out keeps it."""


class StaticChunking(Closed):
    max_chunk_size_tokens: int = Field(ge=100, le=4096)
    chunk_overlap_tokens: int = Field(ge=0)

    @model_validator(mode="after")
    def _overlap_is_at_most_half(self) -> Self:
        if self.chunk_overlap_tokens > self.max_chunk_size_tokens // 2:
            raise ValueError("chunk_overlap_tokens may be at most half of max_chunk_size_tokens")
        return self


class ChunkingStrategy(Closed):
    type: Literal["auto", "static"]
    static: StaticChunking | None = None

    @model_validator(mode="after")
    def _sizes_go_with_static(self) -> Self:
        if (self.type == "static") != (self.static is not None):
            raise ValueError("give `static` with the type 'static', and only with that type")
        return self


class _Chunked(Closed):
    chunking_strategy: ChunkingStrategy = ChunkingStrategy(type="auto")

    def _options(self, attributes: _Attributes) -> Options:
        if static := self.chunking_strategy.static:
            return Options(attributes, static.max_chunk_size_tokens, static.chunk_overlap_tokens)
        return Options(attributes)


class ExpiresAfter(Closed):
    anchor: Literal["last_active_at"]
    days: int = Field(ge=1, le=365)


class OwnOptions(Closed):
    embedder: _Name | None = None


class StoreFields(Closed):
    description: _Value | None = None
    metadata: _Metadata = {}
    expires_after: ExpiresAfter | None = None
    rushlight: OwnOptions = OwnOptions()

    def draft(self, name: str) -> StoreDraft:
        days = self.expires_after.days if self.expires_after else None
        return StoreDraft(name, self.description, self.metadata, days, self.rushlight.embedder)


class NewStore(StoreFields, _Chunked):
    name: _Name = ""
    file_ids: list[str] = Field([], max_length=_MOST_FILES)

    def options_by_file(self) -> dict[str, Options]:
        return dict.fromkeys(self.file_ids, self._options({}))


class StoreUpdate(_Update):
    name: _Name | None = None
    metadata: _Metadata | None = None
    expires_after: ExpiresAfter | None = None
    rushlight: OwnOptions = OwnOptions()


class Note(Closed):
    text: str
    attributes: _Attributes = {}


class NewStoreFile(_Chunked):
    file_id: str
    attributes: _Attributes = {}

    def options(self) -> Options:
        return self._options(self.attributes)


class StoreFileUpdate(_Update):
    attributes: _Attributes | None


class NewBatch(_Chunked):
    file_ids: list[str] = Field([], max_length=_MOST_FILES)
    files: list[NewStoreFile] = Field([], max_length=_MOST_FILES)
    attributes: _Attributes = {}

    def options_by_file(self) -> dict[str, Options]:
        if bool(self.file_ids) == bool(self.files):
            raise invalid("file_ids", "give one or more files, either in file_ids or in files")
        if self.files:
            if self.attributes or self.chunking_strategy.static:
                param = "attributes" if self.attributes else "chunking_strategy"
                raise invalid(param, "it goes with file_ids; with files, give it in each of them")
            return {file.file_id: file.options() for file in self.files}
        return dict.fromkeys(self.file_ids, self._options(self.attributes))
