"""Grounds a conversation in two steps, prepare and cite, so that the answer between them can be streamed."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from rushlight_rag.errors import InputTooLongError, StoreError
from rushlight_rag.ground import prompt, query
from rushlight_rag.ground.citations import Citation, Citations, cite
from rushlight_rag.ground.overlap import Keywords
from rushlight_rag.ground.ranking import rank_units
from rushlight_rag.ground.relevance import anything_matches
from rushlight_rag.ground.selection import select_sources
from rushlight_rag.ground.sources import Source
from rushlight_rag.ground.units import split_units
from rushlight_rag.index.terms import terms
from rushlight_rag.passage import Passage

log = logging.getLogger(__name__)

Message = Mapping[str, Any]
Retriever = Callable[[str, int], Sequence[Passage]]


def estimate_tokens(text: str) -> int:
    """For when the model's tokenizer is out of reach. It errs high on prose."""
    return -(-len(text.encode(errors="replace")) // 3)


@dataclass(frozen=True)
class Prepared:
    """Send `messages` to the model, unless there is a `fixed_answer`: then that is the answer."""

    messages: Sequence[Message]
    fixed_answer: str | None = None
    query: str | None = None
    """None when no search was needed."""
    sources: Sequence[Source] = ()
    context_tokens: int = 0
    failure: str | None = None
    """Why the store could not be searched."""


@dataclass(frozen=True)
class GroundedAnswer:
    text: str
    citations: Sequence[Citation]
    sources: Sequence[Source]
    """Empty when the answer is not grounded."""
    failure: str | None


@dataclass(frozen=True)
class Grounder:
    """`retrieve(query, limit)` gives passages, best first. Messages are in OpenAI's shape."""

    retrieve: Retriever
    count_tokens: Callable[[str], int] = field(default=estimate_tokens)
    top_k: int = 5
    max_context_tokens: int = 1024
    max_source_characters: int = 1200
    min_similarity: float = 0.35
    mode: Literal["generative", "extractive"] = "generative"
    on_failure: Literal["ungrounded", "fail"] = "ungrounded"
    no_match_answer: str = "I could not find anything about that in the documents."
    instructions: str = prompt.INSTRUCTIONS
    layout: Callable[[str, Sequence[Source], str], str] = field(default=prompt.lay_out)
    keywords: Keywords = field(default=terms)
    needs_search: Callable[[str], bool] = field(default=query.needs_search)
    build_query: Callable[[Sequence[str]], str] = field(default=query.build_query)

    def answer(self, messages: Sequence[Message], chat: Callable[[Sequence[Message]], str]) -> GroundedAnswer:
        prepared = self.prepare(messages)
        text = chat(prepared.messages) if prepared.fixed_answer is None else prepared.fixed_answer
        return GroundedAnswer(text, self.cite(prepared, text).attached, prepared.sources, prepared.failure)

    def prepare(self, messages: Sequence[Message], *, must_call_model: bool = False) -> Prepared:
        """Set `must_call_model` for tools or a schema, which a fixed no-match answer would break."""
        asked_at = [index for index, message in enumerate(messages) if message["role"] == "user"]
        questions = [_text_of(messages[index]) for index in asked_at]
        extractive = self.mode == "extractive"
        if not questions or not (extractive or self.needs_search(questions[-1])):
            return Prepared(messages, self.no_match_answer if extractive else None)
        prepared = Prepared(messages, query=(searched := self.build_query(questions)))
        try:
            passages = self.retrieve(searched, self.top_k)[: self.top_k]
        except StoreError as error:
            if extractive or self.on_failure == "fail":
                raise
            log.warning("Answering without sources: %s", error)
            return replace(prepared, failure=str(error))
        sources = self._select(query.searched_part(questions[-1]), searched, passages)
        if not sources:
            carries_tool_result = any(message["role"] == "tool" for message in messages[asked_at[-1] :])
            calls_model = not extractive and (must_call_model or carries_tool_result)
            return prepared if calls_model else replace(prepared, fixed_answer=self.no_match_answer)
        prepared = replace(prepared, sources=sources, context_tokens=self._context_tokens(sources))
        if extractive:
            return replace(prepared, fixed_answer=prompt.quote_sources(sources))
        grounded = list(messages)
        content = self.layout(self.instructions, sources, questions[-1])
        grounded[asked_at[-1]] = _with_text(messages[asked_at[-1]], content)
        return replace(prepared, messages=grounded)

    def cite(self, prepared: Prepared, answer: str, *, markers: bool = True) -> Citations:
        """Switch `markers` off for JSON, where `[1]` is an array."""
        if not prepared.sources:
            return Citations()
        return cite(answer, prepared.query or "", prepared.sources, self.keywords, markers)

    def _select(self, question: str, searched: str, passages: Sequence[Passage]) -> list[Source]:
        passages = [passage for passage in passages if passage.text.strip()]
        if query.is_about_all_documents(searched):
            # The scores of such a search mean nothing.
            passages = [replace(p, score=1.0) for p in sorted(passages, key=lambda p: p.position)]
        elif not anything_matches(searched, passages, self.keywords, self.min_similarity):
            return []
        if not passages:
            return []
        units = [split_units(passage.text) for passage in passages]
        picks = rank_units(question, searched, passages, units, self.keywords)
        if sources := select_sources(passages, units, picks, self._fits):
            return sources
        shortest = self._context_tokens([Source(1, passages[picks[0].passage], "", ())])
        raise InputTooLongError("A source's label", shortest, self.max_context_tokens, "tokens")

    def _fits(self, sources: Sequence[Source]) -> bool:
        return (
            all(len(source.text) <= self.max_source_characters for source in sources)
            and self._context_tokens(sources) <= self.max_context_tokens
        )

    def _context_tokens(self, sources: Sequence[Source]) -> int:
        return self.count_tokens(self.layout("", sources, "")) - self.count_tokens(self.layout("", [], ""))


def _text_of(message: Message) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part["type"] == "text")


def _with_text(message: Message, text: str) -> Message:
    content = message.get("content") or ""
    others = [] if isinstance(content, str) else [part for part in content if part["type"] != "text"]
    return {**message, "content": [*others, {"type": "text", "text": text}] if others else text}
