"""/v1/responses and what lies under it, also under a store's base URL."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response

from rushlight.api.common.fields import invalid, unsupported
from rushlight.api.http.body import json_router
from rushlight.api.http.dialect import Caller, answer
from rushlight.api.openai.responses.create import ResponsesDialect
from rushlight.api.openai.responses.request import NO_BACKGROUND, SEARCH_RESULTS, ResponsesRequest
from rushlight.chat.backends.protocol import Backend
from rushlight.settings import Settings
from rushlight.state.responses import Item, StoredResponses


def responses_router(backend: Backend, stored: StoredResponses, settings: Settings) -> APIRouter:
    router = json_router()

    @router.post("/responses")
    async def create(body: ResponsesRequest, request: Request) -> Response:
        caller = await Caller.of(request, settings, body.model)
        body.truncation = body.truncation or settings.chat.truncation  # A response repeats it.
        dialect = await asyncio.to_thread(ResponsesDialect, body, caller, stored, settings.limits)
        return answer(dialect, backend, settings.limits)

    @router.get("/responses/{response_id}")
    def retrieve_response(response_id: str, request: Request, stream: bool = False) -> dict[str, Any]:
        if stream:
            raise unsupported("stream", "A stored response is returned whole.")
        response = stored.get(response_id)
        return response | {"output": _as_included(response["output"], request)}

    @router.delete("/responses/{response_id}")
    def delete_response(response_id: str) -> dict[str, Any]:
        stored.delete(response_id)
        return {"id": response_id, "object": "response.deleted", "deleted": True}

    @router.get("/responses/{response_id}/input_items")
    def list_input_items(
        response_id: str,
        request: Request,
        limit: Annotated[int, Query(ge=1, le=100)] = 20,
        order: Literal["asc", "desc"] = "desc",
        after: str | None = None,
    ) -> dict[str, Any]:
        items = stored.input_items(response_id)[:: 1 if order == "asc" else -1]
        ids = [item["id"] for item in items]
        if after is not None and after not in ids:
            raise invalid("after", "this response has no input item with that id")
        start = 0 if after is None else ids.index(after) + 1
        page = items[start : start + limit]
        return {
            "object": "list",
            "data": _as_included(page, request),
            "first_id": page[0]["id"] if page else "",
            "last_id": page[-1]["id"] if page else "",
            "has_more": start + limit < len(items),
        }

    _refuse(router, "/responses/{response_id}/cancel", NO_BACKGROUND)
    _refuse(router, "/responses/compact", 'Use truncation: "auto".')
    _refuse(router, "/responses/input_tokens", "Use /v1/tokenize.")
    return router


def _refuse(router: APIRouter, path: str, advice: str) -> None:
    @router.post(path, include_in_schema=False)
    async def refuse() -> None:
        raise unsupported(path.rpartition("/")[2], advice)


def _as_included(items: Sequence[Item], request: Request) -> list[Item]:
    query = request.query_params
    hidden = (
        {} if SEARCH_RESULTS in query.getlist("include[]") + query.getlist("include") else {"results": None}
    )
    return [item | hidden if item["type"] == "file_search_call" else item for item in items]
