"""The terms under which a store files a chunk."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from rushlight_rag.index.terms import indexed_terms, term_id
from rushlight_rag.index.words.stems import ENGLISH, language_of
from rushlight_rag.index.words.tokens import squeeze

SAMPLED_CHUNKS = 32


@dataclass(frozen=True)
class ChunkTerms:
    ids: list[int]
    length: int


def usual_language(languages: Iterable[str | None]) -> str:
    """Given those of a file's first `SAMPLED_CHUNKS`. It serves for any chunk that does not show its own."""
    counts = Counter(filter(None, languages))
    return max(sorted(counts), key=counts.__getitem__, default=ENGLISH)


def searched_text(path: str, title: str, heading: str, text: str) -> str:
    """People ask for a document by its name or its folder, so those are searched too, spaced or not."""
    names = [*(name for name in path.split("/") if name != title), title]
    joined = [squeeze(name.rsplit(".", 1)[0]) for name in names if " " in name]
    return "\n".join([*names, *joined, heading, text])


def chunk_terms(path: str, title: str, heading: str, text: str, usual: str) -> ChunkTerms:
    found, length = indexed_terms(searched_text(path, title, heading, text), language_of(text) or usual)
    return ChunkTerms(list(map(term_id, found)), length)
