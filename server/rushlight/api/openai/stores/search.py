"""POST /v1/vector_stores/{store}/search"""

import asyncio
from contextlib import AsyncExitStack
from typing import Any, Literal

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from rushlight.api.common.fields import Fraction, invalid, unsupported
from rushlight.api.http.body import json_router
from rushlight.api.http.streams import DeferredResponse
from rushlight.api.openai.stores.objects import Json
from rushlight.api.openai.stores.requests import Closed
from rushlight.errors import RushlightError
from rushlight_rag import Passage
from rushlight_rag.errors import InvalidFilterError
from rushlight_rag.index.filters import Filter, parse_filter
from rushlight_rag.library import Library, best_of

_MOST_QUERIES = 16


class RankingOptions(Closed):
    ranker: Literal["auto", "none", "default-2024-11-15"] = Field("auto", description="All rank alike.")
    score_threshold: Fraction = 0


class SearchRequest(Closed):
    query: str | list[str]
    filters: dict[str, Any] | None = None
    max_num_results: int = Field(10, ge=1, le=50)
    ranking_options: RankingOptions = RankingOptions()
    rewrite_query: bool = False

    def queries(self) -> list[str]:
        if self.rewrite_query:
            raise unsupported("rewrite_query", "A question is searched as it is; leave the option out.")
        queries = [self.query] if isinstance(self.query, str) else self.query
        if len(queries) > _MOST_QUERIES:
            raise invalid("query", f"it lists {len(queries)} queries, and the limit is {_MOST_QUERIES}")
        if not queries or not all(query.strip() for query in queries):
            raise invalid("query", "give a text or a list of texts, with none of them empty")
        return queries

    def condition(self) -> Filter | None:
        try:
            return parse_filter(self.filters) if self.filters else None
        except InvalidFilterError as error:
            raise RushlightError("invalid_request", f"filters: {error}", param="filters") from error


def vector_store_search_router(library: Library) -> APIRouter:
    router = json_router()

    @router.post("/search")
    async def search_vector_store(store: str, body: SearchRequest) -> Response:
        queries, condition, limit = body.queries(), body.condition(), body.max_num_results

        async def respond(_: AsyncExitStack) -> Response:
            found: list[Passage] = []
            for query in queries:  # One at a time, so that a disconnect ends the work.
                found += await asyncio.to_thread(
                    library.search, [store], query, limit=limit, filter=condition
                )
            data = [
                _result(p) for p in best_of(found, limit) if p.score >= body.ranking_options.score_threshold
            ]
            page = {"search_query": queries, "data": data, "has_more": False, "next_page": None}
            return JSONResponse({"object": "vector_store.search_results.page", **page})

        return DeferredResponse(respond)

    return router


def _result(passage: Passage) -> Json:
    text = f"{passage.heading}\n{passage.text}" if passage.heading else passage.text
    return {
        "file_id": passage.file_id,
        "filename": passage.title,
        "score": passage.score,
        "attributes": dict(passage.attributes),
        "content": [{"type": "text", "text": text}],
        "page": passage.page,
        "path": passage.path or None,
        "ocr": bool(passage.layout and passage.layout.ocr),
    }
