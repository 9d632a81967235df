"""A response's output items, and the stream events that announce, fill and close each one."""

from collections.abc import Iterator, Sequence
from typing import Any

from rushlight.api.common.report import logprob_entry
from rushlight.api.common.sources import describe_citation, describe_result
from rushlight.api.openai.responses.items import new_item, text_part
from rushlight.api.openai.responses.tools.toolset import Offered
from rushlight.chat.events import Searched, TokenLogprob
from rushlight.chat.freeform import as_input
from rushlight.chat.turn import ToolCall
from rushlight.state.responses import Item
from rushlight_rag import Citation

StreamEvent = dict[str, Any]


class _Output:
    """Each change is made just before its event is yielded, so `item` always equals what has been sent.

    An event refers to the item and does not copy it: serialise one before asking for the next.
    """

    def __init__(self, output: list[Item], kind: str, **fields: Any) -> None:
        self.item = new_item(kind, status="in_progress", **fields)
        self._index = len(output)
        output.append(self.item)

    def announce(self) -> StreamEvent:
        return {"type": "response.output_item.added", "output_index": self._index, "item": self.item}

    def event(self, kind: str, **fields: Any) -> StreamEvent:
        return {"type": f"response.{kind}", "item_id": self.item["id"], "output_index": self._index, **fields}

    def end(self, status: str) -> StreamEvent:
        self.item["status"] = status
        return {"type": "response.output_item.done", "output_index": self._index, "item": self.item}


class MessageOutput(_Output):
    def __init__(self, output: list[Item]) -> None:
        super().__init__(output, "message", role="assistant", content=[])
        self._part = text_part("output_text", "")

    def open(self) -> Iterator[StreamEvent]:
        yield self.announce()
        self.item["content"].append(self._part)
        yield self.event("content_part.added", content_index=0, part=self._part)

    def write(self, text: str, tokens: Sequence[TokenLogprob]) -> StreamEvent:
        logprobs = [logprob_entry(token) for token in tokens]
        self._part["text"] += text
        self._part["logprobs"] += logprobs
        return self.event("output_text.delta", content_index=0, delta=text, logprobs=logprobs)

    def close(self, status: str, citations: Sequence[Citation]) -> Iterator[StreamEvent]:
        part = self._part
        for at, annotation in enumerate(map(_file_citation, citations)):
            part["annotations"].append(annotation)
            kind = "output_text.annotation.added"
            yield self.event(kind, content_index=0, annotation_index=at, annotation=annotation)
        yield self.event("output_text.done", content_index=0, text=part["text"], logprobs=part["logprobs"])
        yield self.event("content_part.done", content_index=0, part=part)
        yield self.end(status)


class ReasoningOutput(_Output):
    """No model summarises, so a client that asks for a summary gets the reasoning itself in that place."""

    def __init__(self, output: list[Item], *, as_summary: bool) -> None:
        super().__init__(output, "reasoning", summary=[], content=[])
        self._field = "summary" if as_summary else "content"
        self._part = text_part("summary_text" if as_summary else "reasoning_text", "")
        self._part_event = "reasoning_summary_part" if as_summary else "content_part"
        self._text_event = "reasoning_summary_text" if as_summary else "reasoning_text"
        self._place = {f"{self._field}_index": 0}

    def open(self) -> Iterator[StreamEvent]:
        yield self.announce()
        self.item[self._field].append(self._part)
        yield self.event(f"{self._part_event}.added", part=self._part, **self._place)

    def write(self, text: str) -> StreamEvent:
        self._part["text"] += text
        return self.event(f"{self._text_event}.delta", delta=text, **self._place)

    def close(self, status: str) -> Iterator[StreamEvent]:
        yield self.event(f"{self._text_event}.done", text=self._part["text"], **self._place)
        yield self.event(f"{self._part_event}.done", part=self._part, **self._place)
        yield self.end(status)


def tool_call(output: list[Item], call: ToolCall, offered: Sequence[Offered]) -> Iterator[StreamEvent]:
    offer = next((offer for offer in offered if offer.tool.name == call.name), None)  # Upstreams invent some.
    name = offer.given.name if offer else call.name
    if offer and offer.given.type == "custom":
        kind, field, text, ending = "custom_tool_call", "input", as_input(call.arguments), {}
    else:
        kind, field, text, ending = "function_call", "arguments", call.arguments, {"name": name}
    place = {"namespace": offer.namespace} if offer and offer.namespace else {}
    called = _Output(output, kind, call_id=call.id, name=name, **place, **{field: ""})
    yield called.announce()
    called.item[field] = text
    yield called.event(f"{kind}_{field}.delta", delta=text)
    yield called.event(f"{kind}_{field}.done", **ending, **{field: text})
    yield called.end("completed")


def file_search_call(output: list[Item], searched: Searched, *, with_results: bool) -> Iterator[StreamEvent]:
    search = _Output(output, "file_search_call", queries=[], results=None)
    yield search.announce()
    yield search.event("file_search_call.in_progress")
    yield search.event("file_search_call.searching")
    if not searched.failure:
        yield search.event("file_search_call.completed")
    search.item["queries"] = [] if searched.query is None else [searched.query]
    search.item["results"] = search_results(searched) if with_results else None
    yield search.end("failed" if searched.failure else "completed")


def search_results(searched: Searched) -> list[dict[str, Any]]:
    return [describe_result(source) for source in searched.sources]


def _file_citation(citation: Citation) -> dict[str, Any]:
    standard = {
        "type": "file_citation",
        "filename": citation.source.passage.title,
        "index": citation.end_index,
    }
    return standard | describe_citation(citation)
