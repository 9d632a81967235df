"""Embeds the texts of one request, whichever API it came through."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from rushlight.errors import RushlightError
from rushlight.settings import Settings
from rushlight.state.encoders import Encoders
from rushlight.state.encoders.inputs import fit_inputs
from rushlight_rag.encode.card import Role
from rushlight_rag.encode.embedder import Embedder, Vector
from rushlight_rag.errors import RagError


@dataclass(frozen=True)
class Embedded:
    vectors: list[Vector]
    tokens: int
    cut: list[int]  # the indexes of the texts that lost their end


async def find_embedder(
    encoders: Encoders, settings: Settings, model: str, dimensions: int | None
) -> Embedder:
    embedder = await asyncio.to_thread(_find, encoders, settings, model)
    if dimensions not in (None, size := embedder.spec.dimensions):
        message = f"dimensions is not supported. This model's vectors have {size}, and cannot be shortened."
        raise RushlightError("unsupported_option", message, param="dimensions")
    return embedder


async def embed_texts(
    embedder: Embedder, texts: Sequence[str], role: Role | None, *, truncate: bool
) -> Embedded:
    fitted = await asyncio.to_thread(fit_inputs, embedder, texts, truncate=truncate)
    # One at a time, so that a disconnect ends the work.
    vectors = [await asyncio.to_thread(embedder.embed, text, role) for text in fitted.texts]
    return Embedded(vectors, fitted.tokens, fitted.cut)


def _find(encoders: Encoders, settings: Settings, model: str) -> Embedder:
    try:
        return encoders.get(settings.aliases.get(model, model))
    except RagError as error:
        if error.code not in ("model_not_found", "invalid_request"):
            raise
    names = list(dict.fromkeys([settings.rag.embedder, *encoders.provisioned()]))
    message = f"{model!r} is no embedding model here. Use {' or '.join(names)}, or make it an alias of one."
    raise RushlightError("model_not_found", message, param="model", details={"models": names})
