"""Finds what a stored response holds of documents, and takes out what they no longer have."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from rushlight_rag.sentences import split_sentences

DELETED = "[deleted]"

_MARKER = re.compile(r"\[\d+(?:, ?\d+)*\]")
_FEWEST_QUOTED_CHARACTERS = 12  # A name or a figure alone is the model's answer, not the document's text.


def file_ids_in(value: Any) -> set[str]:
    return {file_id for node in _objects(value) if (file_id := _file_id_of(node)) is not None}


def erase_quotes(value: Any, present_texts: Mapping[str, str | None]) -> None:
    """In place. Sources, search results and citations go unless their file still has their text.

    So do the sentences of an answer that repeat them exactly.
    """
    present = {file_id: text and _letters(text) for file_id, text in present_texts.items()}
    passages = []
    for node in list(_objects(value)):
        for key, items in node.items():
            if isinstance(items, list) and any(lost := [_lost_text(item, present) for item in items]):
                passages += [sentence for sentences in lost for sentence in sentences]
                node[key] = [item for item, sentences in zip(items, lost, strict=True) if not sentences]
    quoted = "".join(passages)
    for node in _objects(value) if quoted else ():
        if node.get("type") in ("output_text", "reasoning_text", "summary_text"):
            _erase_sentences(node, quoted)


def _erase_sentences(part: dict[str, Any], quoted: str) -> None:
    for start, end in reversed(list(split_sentences(part["text"]))):
        letters = _letters(part["text"][start:end])
        if len(letters.encode()) >= _FEWEST_QUOTED_CHARACTERS and letters in quoted:
            part["text"] = part["text"][:start] + DELETED + part["text"][end:]
            if part.get("logprobs"):
                part["logprobs"] = []
            for annotation in part.get("annotations", ()):
                for key in {"index", "start_index", "end_index"} & annotation.keys():
                    if annotation[key] > start:
                        annotation[key] = max(annotation[key] - end, 0) + start + len(DELETED)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, _MARKER.sub("", text).casefold()))


def _lost_text(item: Any, present: Mapping[str, str | None]) -> list[str]:
    """The letters of each sentence or row of a source or citation that its file no longer has."""
    if (file_id := _file_id_of(item)) is None or file_id not in present:
        return []
    text, kept = str(item.get("text") or item.get("quote") or ""), present[file_id]
    if not kept:
        return [_letters(text)]
    sentences = [
        _letters(line[start:end]) for line in text.splitlines() for start, end in split_sentences(line)
    ]
    return [sentence for sentence in sentences if sentence not in kept]


def _file_id_of(item: Any) -> str | None:
    file_id = item.get("file_id") if isinstance(item, dict) else None
    return file_id if isinstance(file_id, str) else None


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from _objects(child)
