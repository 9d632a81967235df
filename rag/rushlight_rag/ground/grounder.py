"""The steps of grounding under one set of options. The answer, between the last two, can be streamed."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, Literal

from rushlight_rag.errors import StoreError
from rushlight_rag.ground import prompt
from rushlight_rag.ground.answer.appendix import without_appendix
from rushlight_rag.ground.answer.delivery import Delivery, Ending
from rushlight_rag.ground.answer.review import Review
from rushlight_rag.ground.choose.plan import plan_sources
from rushlight_rag.ground.cite import Citation, Citations, Citer, Unsupported
from rushlight_rag.ground.conversation import Conversation, Said, up_to_the_question
from rushlight_rag.ground.gather import Evidence, find_evidence
from rushlight_rag.ground.overlap import Keywords
from rushlight_rag.ground.question import Question
from rushlight_rag.ground.reach import Extract, Reach, Rerank, Retriever
from rushlight_rag.ground.select import Selection
from rushlight_rag.ground.shown import Limits, Shown
from rushlight_rag.ground.sources import Source
from rushlight_rag.ground.talk.exchanges import needs_search
from rushlight_rag.ground.talk.understand import understand
from rushlight_rag.ground.whole.route import gather_whole
from rushlight_rag.ground.whole.summary import summary_of_the_listed
from rushlight_rag.index.terms import terms
from rushlight_rag.shelf import Shelf

log = logging.getLogger(__name__)

Message = Mapping[str, Any]

_MOST_MESSAGES = 99  # How far back a subject is traced.


def estimate_tokens(text: str) -> int:
    """For when the model's tokenizer is out of reach. It errs high on prose."""
    return -(-len(text.encode(errors="replace")) // 3)


@dataclass(frozen=True)
class _Conversation:
    messages: Sequence[Message]


@dataclass(frozen=True)
class Prepared(Selection, _Conversation):  # The last base's fields come first.
    """Send `messages` to the model, unless there is a `fixed_answer`: then that is the answer."""


@dataclass(frozen=True)
class GroundedAnswer:
    text: str
    citations: Sequence[Citation]
    sources: Sequence[Source]
    """Empty when the answer is not grounded."""
    failure: str | None
    unsupported: Sequence[Unsupported] = ()


@dataclass(frozen=True)
class Grounder:
    """`retrieve(query, limit)` gives passages, best first.

    `answer` and `prepare` take messages in OpenAI's shape. For any other, call their steps:
    `gather`, `select` and `cite`.
    """

    retrieve: Retriever
    count_tokens: Callable[[str], int] = field(default=estimate_tokens)
    top_k: int = 5
    max_context_tokens: int = 1024
    max_source_characters: int = 1200
    min_similarity: float | None = None
    mode: Literal["generative", "extractive"] = "generative"
    on_failure: Literal["ungrounded", "fail"] = "fail"
    no_match_answer: str = "I could not find anything about that in the documents."
    instructions: str = prompt.INSTRUCTIONS
    layout: Callable[[str, Sequence[Source], str], str] = field(default=prompt.lay_out)
    keywords: Keywords = field(default=terms)
    needs_search: Callable[[str], bool] = field(default=needs_search)
    build_query: Callable[[Sequence[str]], str] | None = None
    append_sources: bool = False
    append_warning: bool = True
    shelf: Shelf | None = None
    rerank: Rerank | None = field(default=None)
    min_score: float | None = None
    extract: Extract | None = field(default=None)

    def answer(self, messages: Sequence[Message], chat: Callable[[Sequence[Message]], str]) -> GroundedAnswer:
        prepared = self.prepare(messages)
        text = chat(prepared.messages) if prepared.fixed_answer is None else prepared.fixed_answer
        results = "\n".join(_text_of(message) for message in messages if message["role"] == "tool")
        delivery = self.deliver(prepared, known=results)
        text = delivery.feed(text) + delivery.finish()
        found = delivery.citations
        return GroundedAnswer(text, found.attached, prepared.sources, prepared.failure, found.unsupported)

    def prepare(self, messages: Sequence[Message], *, must_call_model: bool = False) -> Prepared:
        """Set `must_call_model` for tools or a schema, which a fixed no-match answer would break."""
        messages = list(map(_as_the_model_wrote_it, messages))
        asked_at = [index for index, message in enumerate(messages) if message["role"] == "user"]
        after_the_question = messages[asked_at[-1] :] if asked_at else []
        must_call_model |= any(message["role"] == "tool" for message in after_the_question)
        said = [
            Said(each["role"], _text_of(each)) for each in messages if each["role"] in ("user", "assistant")
        ]
        evidence = self.gather(up_to_the_question(said))
        selection = self.select(evidence, must_call_model=must_call_model)
        if selection.prompt is not None:
            grounded = _with_text(after_the_question[0], selection.prompt)
            messages = [*messages[: asked_at[-1]], grounded, *after_the_question[1:]]
        return Prepared(messages, **vars(selection))

    def gather(self, conversation: Conversation) -> Evidence:
        """The one step that calls the retriever or the shelf."""
        rerank = self.rerank and cache(self.rerank)
        reach = Reach(
            self.retrieve, self.top_k, self.keywords, self.min_similarity, self.shelf, rerank, self.min_score
        )
        try:
            evidence = self._gather(conversation[-_MOST_MESSAGES:], reach)
            if evidence.passages and not evidence.show:
                return replace(evidence, show=plan_sources(evidence, reach))
            return evidence
        except StoreError as error:
            if self.mode == "extractive" or self.on_failure == "fail":
                raise
            log.warning("Answering without sources: %s", error)
            return Evidence(
                Question(conversation[-1].text, "passages", conversation[-1].text), failure=str(error)
            )

    def _gather(self, conversation: Conversation, reach: Reach) -> Evidence:
        if evidence := summary_of_the_listed(conversation, reach):
            return evidence
        needs_search = self.needs_search if self.mode == "generative" else lambda message: True
        question = understand(conversation, reach, needs_search, self.build_query, self._no_match_opening)
        if question.scope == "conversation":
            return Evidence(question)
        if question.scope == "last answer":
            return self._gather_again(conversation, question.last_answer, reach)
        return gather_whole(conversation, question, reach, partial(find_evidence, question, reach))

    def _gather_again(self, conversation: Conversation, answer: str, reach: Reach) -> Evidence:
        """No request carries an answer's sources, but its question finds the same ones again."""
        evidence = Evidence(Question("", "conversation"))
        while evidence.question.scope == "conversation" and (
            conversation := up_to_the_question(conversation[:-1])
        ):
            evidence = self._gather(conversation, reach)
        # An answer that was reworked before may have lost the wording that ties it to its sources.
        answer = evidence.question.last_answer or answer
        return replace(evidence, question=replace(evidence.question, scope="last answer", last_answer=answer))

    def select(self, evidence: Evidence, *, must_call_model: bool = False) -> Selection:
        question, extractive = evidence.question, self.mode == "extractive"
        is_rework = question.scope == "last answer"  # The model gets the conversation as it stands.
        query = None if question.scope == "conversation" else question.query
        context_tokens = partial(self._context_tokens, question.text)
        limits = Limits(context_tokens, self.max_context_tokens, self.max_source_characters)
        shown = evidence.show(limits) if evidence.show else Shown()
        fixed_answer, sources = shown.answer, shown.sources or ()
        if (must_call_model or is_rework) and not extractive:
            fixed_answer = None
        elif fixed_answer is None and sources:
            fixed_answer = prompt.quote_sources(sources) if extractive else None
        elif fixed_answer is None and (extractive or not (query is None or evidence.failure is not None)):
            fixed_answer = self._no_match(evidence.refusal)
        instructions = shown.instructions or self.instructions
        is_computed = shown.answer is not None and fixed_answer is not None
        note = evidence.admission(sources) if evidence.admission and sources else shown.note
        return Selection(
            fixed_answer=fixed_answer,
            prompt=self.layout(instructions, sources, question.text)
            if sources and fixed_answer is None and not is_rework
            else None,
            query=query,
            sources=[*sources, *shown.further_sources] if is_computed and shown.further_sources else sources,
            context_tokens=context_tokens(sources) if sources else 0,
            failure=evidence.failure,
            note=f"\n\n{note}" if note and not is_computed else "",
            citations=shown.citations if is_computed else None,
            question=question,
        )

    def cite(self, prepared: Selection, answer: str, *, markers: bool = True) -> Citations:
        """Switch `markers` off for JSON, where `[1]` is an array."""
        return _cite(self._citer(prepared), prepared, answer, not markers)

    def deliver(self, prepared: Selection, *, is_json: bool = False, known: str = "") -> Delivery:
        """For one answer, which may come in pieces. `known` is what else the model was told, as by a tool."""
        citer = self._citer(prepared)
        review = Review(citer) if prepared.sources and prepared.fixed_answer is None else None
        ending = Ending(prepared.note, self.append_warning, self.append_sources, known)
        return Delivery(partial(_cite, citer, prepared), review, ending, is_json=is_json)

    def _citer(self, prepared: Selection) -> Citer:
        return Citer(prepared.question, prepared.sources, self.keywords, self.rerank, self.extract)

    @property
    def _no_match_opening(self) -> str:
        """The usual sentence may have a note after it, which changes from turn to turn."""
        is_usual = self.no_match_answer.startswith(Grounder.no_match_answer)
        return Grounder.no_match_answer if is_usual else self.no_match_answer

    def _no_match(self, reason: str | None) -> str:
        """A caller's own sentence, which may be in another language, is given as it is."""
        is_usual = self._no_match_opening == Grounder.no_match_answer
        return f"{self.no_match_answer} {reason}" if reason and is_usual else self.no_match_answer

    def _context_tokens(self, question: str, sources: Sequence[Source]) -> int:
        """What they add to the prompt. A long question is left out, since this is asked many times."""
        question = question if prompt.may_be_said_twice(question) else ""
        with_them, without = (self.count_tokens(self.layout("", each, question)) for each in (sources, []))
        return with_them - without


def _cite(citer: Citer, prepared: Selection, answer: str, is_json: bool) -> Citations:
    if not prepared.sources:
        return Citations()
    if prepared.citations is not None:  # A cap or a stop string may have cut the answer short.
        begun = [each for each in prepared.citations if each.start_index < len(answer)]
        return Citations(tuple(replace(each, end_index=min(each.end_index, len(answer))) for each in begun))
    if prepared.fixed_answer is not None:
        return citer.cite_as_marked(answer)
    return citer.cite(answer, is_json=is_json)


def _as_the_model_wrote_it(message: Message) -> Message:
    if message["role"] != "assistant" or (written := without_appendix(_text_of(message))) == _text_of(
        message
    ):
        return message
    return _with_text(message, written)


def _text_of(message: Message) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part["type"] == "text")


def _with_text(message: Message, text: str) -> Message:
    content = message.get("content") or ""
    others = [] if isinstance(content, str) else [part for part in content if part["type"] != "text"]
    return {**message, "content": [*others, {"type": "text", "text": text}] if others else text}
