"""Sources and citations as every OpenAI dialect describes them.

Whatever holds a file's text has its `file_id` beside it, by which a stored response loses it with the file.
"""

from typing import Any

from rushlight_rag import Citation, Source


def describe_source(source: Source) -> dict[str, Any]:
    return {"number": source.number, **_origin(source), "score": source.passage.score, "text": source.text}


def describe_citation(citation: Citation) -> dict[str, Any]:
    return {
        "start_index": citation.start_index,
        "end_index": citation.end_index,
        "source": citation.source.number,
        **_origin(citation.source),
        "quote": citation.quote,
        "method": citation.method,
    }


def _origin(source: Source) -> dict[str, Any]:
    passage = source.passage
    where_known = {} if passage.page is None else {"page": passage.page}
    return {"file_id": passage.file_id, "title": source.title, "url": source.url} | where_known
