"""POST /v1/rerank"""

import asyncio
import secrets
from contextlib import AsyncExitStack

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from pydantic import AliasChoices, Field

from rushlight.api.common.fields import Json, Positive, Refusals, check_refusals, invalid, not_text
from rushlight.api.http.body import Wire, json_router
from rushlight.api.http.streams import DeferredResponse
from rushlight.chat.checks import check_count
from rushlight.settings import Settings
from rushlight.state.encoders import Encoders
from rushlight.state.encoders.ranking import rank

_REFUSED: Refusals = {
    "rank_fields": ([[], ["text"]], "Put what should count into each document's text."),
    "return_embeddings": ([False], "A cross-encoder makes none. Use /v1/embeddings."),
}


class Document(Wire):
    text: str | None = None


class RerankRequest(Wire):
    model: str = Field("", max_length=4096, description="By default, the setting `rag.reranker`.")
    query: str = Field(min_length=1)
    documents: list[str | Document]
    top_n: Positive | None = Field(None, validation_alias=AliasChoices("top_n", "top_k"))
    return_documents: bool = False

    @property
    def ignored(self) -> list[str]:
        return [key for key in super().ignored if key not in _REFUSED]

    def texts(self, most: int) -> list[str]:
        check_refusals(self.model_extra or {}, _REFUSED)
        check_count("documents", len(self.documents), most, "embedding_inputs")
        return [_text(document, f"documents[{at}]") for at, document in enumerate(self.documents)]


def rerank_router(encoders: Encoders, settings: Settings) -> APIRouter:
    router = json_router()

    @router.post("/rerank")
    async def rerank(body: RerankRequest) -> Response:
        texts = body.texts(settings.limits.embedding_inputs)
        model = body.model or settings.rag.reranker
        if model is None:
            raise invalid("model", "name a cross-encoder, since the setting rag.reranker is none")

        def result(index: int, score: float) -> Json:
            shown = {"document": {"text": texts[index]}} if body.return_documents else {}
            return {"index": index, "relevance_score": score, **shown}

        async def respond(_: AsyncExitStack) -> Response:
            reranker = await asyncio.to_thread(encoders.reranker, settings.aliases.get(model, model))
            ranking = await rank(reranker, body.query, texts)
            reply = {
                "id": f"rerank-{secrets.token_hex(12)}",
                "object": "list",
                "model": model,
                "results": [result(*scored) for scored in ranking.scores[: body.top_n]],
                "usage": {"prompt_tokens": ranking.tokens, "total_tokens": ranking.tokens},
                "rushlight": {"ignored": body.ignored},
            }
            return await asyncio.to_thread(JSONResponse, reply)

        return DeferredResponse(respond)

    return router


def _text(document: str | Document, param: str) -> str:
    if isinstance(document, str):
        return document
    if "image" in document.ignored:
        raise not_text(f"{param}.image", "image")
    if document.text is None:
        raise invalid(f"{param}.text", "it is missing")
    return document.text
