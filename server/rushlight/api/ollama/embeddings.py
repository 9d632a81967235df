"""POST /api/embed, and the older /api/embeddings"""

import asyncio
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from rushlight.api.common.fields import Json, Positive
from rushlight.api.http.body import json_router
from rushlight.api.http.streams import DeferredResponse
from rushlight.api.ollama.options import Named
from rushlight.chat.checks import check_count
from rushlight.settings import Settings
from rushlight.state.encoders import Encoders
from rushlight.state.encoders.embedding import embed_texts, find_embedder


class Embedding(Named):
    truncate: bool = True
    dimensions: Positive | None = None
    options: dict[str, Any] = {}

    @property
    def ignored(self) -> list[str]:
        return super().ignored + [
            f"options.{key}" for key, value in self.options.items() if value is not None
        ]


class EmbedRequest(Embedding):
    input: str | list[str] = []


class PromptRequest(Embedding):
    prompt: str = ""


def embed_router(encoders: Encoders, settings: Settings) -> APIRouter:
    router = json_router()

    def respond_with(
        body: Embedding, given: str | list[str], shape: Callable[[list[list[float]]], Json]
    ) -> Response:
        texts = given if isinstance(given, list) else [given] * bool(given)
        check_count("input", len(texts), settings.limits.embedding_inputs, "embedding_inputs")

        async def respond(_: AsyncExitStack) -> Response:
            arrived = time.perf_counter_ns()
            embedder = await find_embedder(encoders, settings, body.untagged, body.dimensions)
            loaded = time.perf_counter_ns()
            embedded = await embed_texts(embedder, texts, None, truncate=body.truncate)
            reply = {
                "model": body.model,
                **shape([vector.tolist() for vector in embedded.vectors]),
                "total_duration": time.perf_counter_ns() - arrived,
                "load_duration": loaded - arrived,
                "prompt_eval_count": embedded.tokens,
                "rushlight": {"ignored": body.ignored, "inputs_cut": embedded.cut},
            }
            return await asyncio.to_thread(JSONResponse, reply)

        return DeferredResponse(respond)

    @router.post("/embed")
    async def ollama_embed(body: EmbedRequest) -> Response:
        return respond_with(body, body.input, lambda vectors: {"embeddings": vectors})

    @router.post("/embeddings")
    async def ollama_embeddings(body: PromptRequest) -> Response:
        return respond_with(body, body.prompt, lambda vectors: {"embedding": vectors[0] if vectors else []})

    return router
