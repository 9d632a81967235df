"""Opens a provisioned encoder, and writes an embedder's card."""

import logging
from collections.abc import Callable
from dataclasses import replace

from rushlight.device.workspace import encoder_bytes
from rushlight.settings import MIB
from rushlight_provisioning import EncoderFacts, InstalledModel, ModelFacts
from rushlight_rag.encode.calibration import guess_languages, measure_cosines
from rushlight_rag.encode.card import Card, Cosines
from rushlight_rag.encode.embedder import Embedder, OnnxEmbedder
from rushlight_rag.encode.extractor import Extractor
from rushlight_rag.encode.reranker import Reranker
from rushlight_rag.encode.session import Session
from rushlight_rag.errors import RagError

logger = logging.getLogger(__name__)

Encoder = Embedder | Reranker | Extractor


def load_encoder(model: InstalledModel, admit_long_pass: Callable[[int], None]) -> Encoder:
    facts = model.facts
    assert facts.encoder
    try:
        session = Session(model.folder, facts.encoder.graph, admit_long_pass)
        if facts.kind == "reranker":
            return Reranker(session, facts.encoder.window)
        if facts.kind == "extractor":
            return Extractor(session, facts.encoder.window)
        return _embedder(session, facts, facts.encoder)
    except Exception as error:  # The runtime's errors share no base class.
        message = f"{facts.id} could not be loaded ({error}). Remove it, and pull it again."
        raise RagError("engine_failed", message) from error


def _embedder(session: Session, facts: ModelFacts, encoder: EncoderFacts) -> Embedder:
    prefix_tokens = max(len(session.tokens(text)) for text in (encoder.query_prefix, encoder.passage_prefix))
    if (window := encoder.window - 2 - prefix_tokens) < 1:
        raise ValueError("its prefix fills its window")
    card = Card(
        name=facts.id,
        dimensions=encoder.dimensions,
        window=window,
        cosines=Cosines(*encoder.cosines or (0, 1, 0)),
        pooling=encoder.pooling,
        query_prefix=encoder.query_prefix,
        passage_prefix=encoder.passage_prefix,
        languages=encoder.languages,
        memory_bytes=encoder_bytes(facts),
        digest=facts.digest,
    )
    embedder = OnnxEmbedder(session, card)
    if not encoder.cosines:
        languages = card.languages or guess_languages(embedder)
        card = replace(card, cosines=measure_cosines(embedder), languages=languages)
    logger.info(
        "Loaded %s: %s pooling, a window of %d tokens, a threshold of %.2f, about %d MiB.",
        *(card.name, card.pooling, card.window, card.cosines.threshold, card.memory_bytes // MIB),
    )
    return OnnxEmbedder(session, card)
