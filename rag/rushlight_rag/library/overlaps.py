"""Takes out of a file's chunks what each repeats of the one before."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from rushlight_rag.chunk import Chunk
from rushlight_rag.layout import Layout
from rushlight_rag.sentences import split_sentences


def without_overlaps(chunks: Sequence[Chunk]) -> Iterator[Chunk]:
    """A chunk repeats whole sentences from the end of the one before, and never rows."""
    yield from chunks[:1]
    for before, chunk in pairwise(chunks):
        layout, text = chunk.layout, chunk.text
        prose_ends = layout.tables[0][0] if layout and layout.tables else len(text) - 1
        ends = [end for _, end in split_sentences(text) if end <= prose_ends]
        repeated = next((end for end in reversed(ends) if before.text.endswith(text[:end])), 0)
        if not repeated or (before.heading, before.page) != (chunk.heading, chunk.page):
            yield chunk
        else:
            rest = text[repeated:].lstrip()
            yield replace(chunk, text=rest, layout=layout and _from(layout, len(text) - len(rest)))


def _from(layout: Layout, start: int) -> Layout:
    kept = (replace(r, start=max(r.start, start)).moved(-start) for r in layout.regions if r.end > start)
    return Layout(tuple((a - start, b - start) for a, b in layout.tables), tuple(kept), layout.ocr)
