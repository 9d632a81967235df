"""POST /v1/embeddings, also under a store's base URL."""

import asyncio
import base64
from contextlib import AsyncExitStack
from typing import Any, Literal

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from rushlight.api.common.fields import Positive, invalid, unsupported
from rushlight.api.http.body import Wire, json_router
from rushlight.api.http.streams import DeferredResponse
from rushlight.chat.checks import check_count
from rushlight.settings import Settings, Truncation
from rushlight.state.encoders import Encoders
from rushlight.state.encoders.embedding import embed_texts, find_embedder
from rushlight_rag.encode.card import Card, Role
from rushlight_rag.encode.embedder import Vector

_ROLES: dict[str, Role] = {"query": "query", "passage": "passage", "document": "passage"}


class EmbeddingRequest(Wire):
    model: str = Field(min_length=1, max_length=4096)
    input: str | list[Any] = Field(description="A text, or a list of texts.")
    encoding_format: Literal["float", "base64"] = "float"
    dimensions: Positive | None = None
    input_type: str | None = Field(None, description="`query` or `passage`, for a model with prefixes.")
    truncation: Truncation | None = None
    user: str | None = None

    def role(self, card: Card) -> Role | None:
        has_prefixes = card.query_prefix or card.passage_prefix
        if has_prefixes and self.input_type not in (None, *_ROLES):
            raise invalid("input_type", f"give one of {', '.join(_ROLES)}")
        return _ROLES.get(self.input_type or "")

    def texts(self, most: int) -> list[str]:
        inputs = [self.input] if isinstance(self.input, str) else self.input
        if inputs and isinstance(inputs[0], int | list):
            raise unsupported(
                "input",
                "It holds token ids, which belong to another model's tokenizer. Send text; in LangChain, set "
                "check_embedding_ctx_length=False.",
            )
        check_count("input", len(inputs), most, "embedding_inputs")
        if not inputs or not all(isinstance(text, str) and text for text in inputs):
            raise invalid("input", "give a text or a list of texts, with none of them empty")
        return inputs


def embeddings_router(encoders: Encoders, settings: Settings) -> APIRouter:
    router = json_router()

    @router.post("/embeddings")
    async def create_embeddings(body: EmbeddingRequest) -> Response:
        texts = body.texts(settings.limits.embedding_inputs)

        async def respond(stack: AsyncExitStack) -> Response:
            embedder = await find_embedder(encoders, settings, body.model, body.dimensions)
            truncate = (body.truncation or settings.embeddings.truncation) == "auto"
            embedded = await embed_texts(embedder, texts, body.role(embedder.card), truncate=truncate)
            data = [
                {"object": "embedding", "index": index, "embedding": _encoded(vector, body.encoding_format)}
                for index, vector in enumerate(embedded.vectors)
            ]
            reply = {
                "object": "list",
                "data": data,
                "model": body.model,
                "usage": {"prompt_tokens": embedded.tokens, "total_tokens": embedded.tokens},
                "rushlight": {"ignored": body.ignored, "inputs_cut": embedded.cut},
            }
            return await asyncio.to_thread(JSONResponse, reply)

        return DeferredResponse(respond)

    return router


def _encoded(vector: Vector, encoding: str) -> str | list[float]:
    if encoding == "base64":
        return base64.b64encode(vector.astype("<f4").tobytes()).decode()
    values: list[float] = vector.tolist()
    return values
