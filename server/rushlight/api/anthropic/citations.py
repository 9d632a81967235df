"""A finished answer as Anthropic's text blocks: each cited claim is a block of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from rushlight.api.common.fields import Json
from rushlight_rag import Citation
from rushlight_rag.sentences import split_sentences

OriginKind = Literal["char_location", "content_block_location", "search_result_location"]


@dataclass(frozen=True)
class Origin:
    """Where in the request a citable text stood."""

    kind: OriginKind
    index: int  # among the documents, or among the search results
    block: int
    text: str
    title: str | None
    url: str


def cited_blocks(
    text: str, citations: Sequence[Citation], origins: Sequence[Origin], search_results: int
) -> Iterator[tuple[str, list[Json]]]:
    """With no `origins` the sources are a store's, which count as search results after the request's own."""
    for piece, cited in _cut_at_claims(text, citations):
        yield (
            piece,
            [
                _in_request(c, origins[c.source.number - 1]) if origins else _in_store(c, search_results)
                for c in cited
            ],
        )


def _cut_at_claims(text: str, citations: Sequence[Citation]) -> list[tuple[str, list[Citation]]]:
    """The pieces join up to the text. A marker's claim is the sentence that leads up to it."""
    pieces: list[tuple[str, list[Citation]]] = []
    done = 0
    for citation in sorted(citations, key=lambda citation: citation.start_index):
        start, end = max(citation.start_index, done), max(citation.end_index, done)
        sentences = split_sentences(text[done:start]) if citation.method == "marker" else [(start - done, 0)]
        if pieces and (end == done or not sentences):
            pieces[-1] = pieces[-1][0] + text[done:end], [*pieces[-1][1], citation]
        else:
            start = done + (sentences[-1][0] if sentences else 0)
            pieces += [(text[done:start], []), (text[start:end], [citation])]
        done = end
    return [piece for piece in [*pieces, (text[done:], [])] if piece[0]]


def _in_store(citation: Citation, search_results: int) -> Json:
    source = citation.source
    index = search_results + source.number - 1
    return _in_request(
        citation, Origin("search_result_location", index, 0, citation.quote, source.title, source.url)
    )


def _in_request(citation: Citation, origin: Origin) -> Json:
    blocks = {
        "cited_text": origin.text,
        "start_block_index": origin.block,
        "end_block_index": origin.block + 1,
    }
    if origin.kind == "search_result_location":
        return {
            "type": origin.kind,
            "search_result_index": origin.index,
            "source": origin.url,
            "title": origin.title,
        } | blocks
    document = {
        "type": origin.kind,
        "document_index": origin.index,
        "document_title": origin.title,
        "file_id": None,
    }
    if origin.kind == "content_block_location":
        return document | blocks
    start, end = citation.source.spans[citation.source.quotes.index(citation.quote)]
    return document | {"cited_text": origin.text[start:end], "start_char_index": start, "end_char_index": end}
