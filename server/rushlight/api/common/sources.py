"""Sources and citations as every dialect describes them.

Whatever holds a file's text has its `file_id` beside it, by which a stored response loses it with the file.
"""

from collections.abc import Sequence
from typing import Any

from rushlight_rag import Citation, Passage, Source
from rushlight_rag.layout import Region


def describe_source(source: Source) -> dict[str, Any]:
    return {"number": source.number, "title": source.title, "url": source.url, **_shown(source)}


def describe_result(source: Source) -> dict[str, Any]:
    """As a result of `file_search`."""
    return {"filename": source.passage.title, **_shown(source)}


def describe_citation(citation: Citation) -> dict[str, Any]:
    source = citation.source
    return {
        "start_index": citation.start_index,
        "end_index": citation.end_index,
        "source": source.number,
        "title": source.title,
        "url": source.url,
        "quote": citation.quote,
        "method": citation.method,
        **({"header": citation.header} if citation.header else {}),
        **_place(source.passage, citation.regions),
    }


def _shown(source: Source) -> dict[str, Any]:
    passage = source.passage
    shown = {"score": passage.score, "text": source.text, "attributes": dict(passage.attributes)}
    return shown | _place(passage, source.regions)


def _place(passage: Passage, regions: Sequence[Region]) -> dict[str, Any]:
    """Leaves out what is not known."""
    place = {
        "file_id": passage.file_id,
        "path": passage.path or None,
        "heading": passage.heading or None,
        "page": passage.page,
        "ocr": passage.layout.ocr if passage.layout else None,
        "regions": [{"page": region.page, "box": list(region.box)} for region in regions] or None,
    }
    return {key: value for key, value in place.items() if value is not None}
