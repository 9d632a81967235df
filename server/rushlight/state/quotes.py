"""Finds what a stored response holds of documents, and takes out what they no longer have."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rushlight_rag.ground.answer.appendix import appended_quotes
from rushlight_rag.ground.answer.statements import MARKER
from rushlight_rag.sentences import split_sentences

DELETED = "[deleted]"

_FEWEST_QUOTED_CHARACTERS = 12  # A name or a figure alone is the model's answer, not the document's text.


def file_ids_in(value: Any) -> set[str]:
    return {file_id for node in _objects(value) if (file_id := _file_id_of(node)) is not None}


def erase_quotes(value: Any, present_texts: Mapping[str, str | None]) -> None:
    """In place. Sources, search results and citations go unless their file still has their text.

    So do the sentences of an answer that repeat them exactly, their lines in its list of sources, what code
    worked out from them, and the name of a file that is gone.
    """
    present = {file_id: text and _letters(text) for file_id, text in present_texts.items()}
    # A response's report has spans in its own answer, which is its last.
    reported = [node["rushlight"].get("unsupported", []) for node in _objects(value) if _is_reported(node)]
    names = _lost_names(value, present_texts)
    for node in list(_objects(value)):
        if node.get("type") == "output_text":
            _erase_computed(node, present)
    passages = []
    for node in list(_objects(value)):
        for key, items in node.items():
            if isinstance(items, list) and any(lost := [_lost_text(item, present) for item in items]):
                passages += [sentence for sentences in lost for sentence in sentences]
                node[key] = [item for item, sentences in zip(items, lost, strict=True) if not sentences]
    quoted, whole_sentences = "".join(passages), set(filter(None, passages))
    kinds = ("output_text", "reasoning_text", "summary_text")
    parts = [node for node in _objects(value) if node.get("type") in kinds] if passages else []
    for part in parts:
        spans = [part.get("annotations", []), *(reported if part is parts[-1] else [])]
        for start, end, quotes in reversed(appended_quotes(part["text"])):
            if any(letters in quoted for letters in map(_letters, quotes) if letters):
                _erase(part, start, end, spans)
        for start, end in reversed(split_sentences(part["text"])):
            letters = _letters(part["text"][start:end])
            is_long = len(letters.encode()) >= _FEWEST_QUOTED_CHARACTERS
            if letters in whole_sentences or (is_long and letters in quoted):
                _erase(part, start, end, spans)
        for found in reversed(list(re.finditer(names, part["text"])) if names else []):
            _erase(part, *found.span(), spans)


def _erase_computed(part: dict[str, Any], present: Mapping[str, str | None]) -> None:
    """A list of files loses a line. In any other answer, a figure may rest on all that it cites."""
    computed = [each for each in part.get("annotations", []) if each.get("method") == "computed"]
    if not (lost := [each for each in computed if _lost_text(each, present)]):
        return
    if all(part["text"].startswith("- ", each["start_index"]) for each in computed):
        for each in reversed(lost):
            _erase(part, each["start_index"] + len("- "), each["end_index"], [part["annotations"]])
    else:
        part.update(text=DELETED, annotations=[])


def _lost_names(value: Any, present: Mapping[str, str | None]) -> str:
    """As a pattern, or empty. One with neither a folder nor an extension may be a word of the answer."""
    lost, kept = set[str](), set[str]()
    for node in _objects(value):
        if (file_id := _file_id_of(node)) is not None:
            (lost if present.get(file_id, "") is None else kept).update(_names_of(node))
    names = sorted((name for name in lost - kept if re.search(r"\w[./]\w", name)), key=len, reverse=True)
    return rf"(?<![\w/.-])(?:{'|'.join(map(re.escape, names))})(?!\w)" if names else ""


def _names_of(item: Mapping[str, Any]) -> list[str]:
    return [name for key in ("path", "title", "filename") if isinstance(name := item.get(key), str)]


def _is_reported(node: Mapping[str, Any]) -> bool:
    return isinstance(node.get("rushlight"), dict) and "output" in node


def _erase(part: dict[str, Any], start: int, end: int, spans: Sequence[list[dict[str, Any]]]) -> None:
    part["text"] = part["text"][:start] + DELETED + part["text"][end:]
    if part.get("logprobs"):
        part["logprobs"] = []
    for each in spans:
        # A reason quotes its sentence.
        each[:] = [
            span for span in each if not ("reason" in span and start <= span.get("start_index", -1) < end)
        ]
        for span in each:
            for key in {"index", "start_index", "end_index"} & span.keys():
                if span[key] > start:
                    span[key] = max(span[key] - end, 0) + start + len(DELETED)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, MARKER.sub("", text).casefold()))


def _lost_text(item: Any, present: Mapping[str, str | None]) -> list[str]:
    """The letters of each sentence or row of a source or citation that its file no longer has."""
    if (file_id := _file_id_of(item)) is None or file_id not in present:
        return []
    text, kept = str(item.get("text") or item.get("quote") or ""), present[file_id]
    sentences = [
        _letters(line[start:end]) for line in text.splitlines() for start, end in split_sentences(line)
    ]
    if not kept:
        return sentences or [""]
    return [] if text in _names_of(item) else [sentence for sentence in sentences if sentence not in kept]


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
