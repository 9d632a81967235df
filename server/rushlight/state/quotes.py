"""Finds what a stored response holds of documents, and takes out that of deleted ones."""

import re
from collections.abc import Container, Iterator
from typing import Any

from rushlight_rag.sentences import split_sentences

DELETED = "[deleted]"

_MARKER = re.compile(r"\[\d+(?:, ?\d+)*\]")
_FEWEST_QUOTED_CHARACTERS = 12  # A name or a figure alone is the model's answer, not the document's text.


def file_ids_in(value: Any) -> set[str]:
    return {node["file_id"] for node in _objects(value) if isinstance(node.get("file_id"), str)}


def erase_quotes(value: Any, file_ids: Container[str]) -> None:
    """In place. Sources, search results and citations go, and so do sentences that repeat them exactly."""
    passages = []
    for node in list(_objects(value)):
        for key, items in node.items():
            if isinstance(items, list) and (gone := [item for item in items if _is_from(item, file_ids)]):
                passages += [str(item.get("text") or item.get("quote") or "") for item in gone]
                node[key] = [item for item in items if not _is_from(item, file_ids)]
    quoted = "\n".join(map(_letters, passages))
    for node in _objects(value) if quoted else ():
        if node.get("type") in ("output_text", "reasoning_text", "summary_text"):
            _erase_sentences(node, quoted)


def _erase_sentences(part: dict[str, Any], quoted: str) -> None:
    for start, end in reversed(list(split_sentences(part["text"]))):
        letters = _letters(part["text"][start:end])
        if len(letters.encode()) >= _FEWEST_QUOTED_CHARACTERS and letters in quoted:
            part["text"] = part["text"][:start] + DELETED + part["text"][end:]
            part.update({"logprobs": []} if part.get("logprobs") else {})
            for annotation in part.get("annotations", ()):
                for key in {"index", "start_index", "end_index"} & annotation.keys():
                    if annotation[key] > start:
                        annotation[key] = max(annotation[key] - end, 0) + start + len(DELETED)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, _MARKER.sub("", text).casefold()))


def _is_from(item: Any, file_ids: Container[str]) -> bool:
    return isinstance(item, dict) and isinstance(item.get("file_id"), str) and item["file_id"] in file_ids


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from _objects(child)
