"""Ties each sentence of an answer to the sources that bear it out, and reports those that none does."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

from rushlight_rag.ground.answer.statements import (
    Statement,
    find_shell_lines,
    find_statements,
    statements_in_json,
)
from rushlight_rag.ground.overlap import Keywords
from rushlight_rag.ground.question import Question
from rushlight_rag.ground.reach import Extract, Rerank
from rushlight_rag.ground.sources import Source
from rushlight_rag.ground.support.lines import Line
from rushlight_rag.ground.support.verdict import Judge, Verdict
from rushlight_rag.layout import Region

_MOST_SENTENCES_DOUBTED = 3
_NEARBY = 24  # Sentences.


@dataclass(frozen=True)
class Citation:
    """The indexes are code points into the answer, the end exclusive."""

    start_index: int
    end_index: int
    source: Source
    quote: str
    method: Literal["marker", "attributed", "computed"]
    header: str = ""
    """The names of the columns, if the quote is a row."""

    @property
    def regions(self) -> list[Region]:
        """The lines or the row on the page that the quote covers."""
        return self.source.regions_of_quote(self.quote)


@dataclass(frozen=True)
class Unsupported:
    """A sentence that the sources do not bear out. The indexes are as in a citation."""

    start_index: int
    end_index: int
    reason: str
    """A sentence to show to the user."""
    words: tuple[str, ...] = ()
    """The figures and names at fault, or the whole sentence. None if it only misses the question."""


@dataclass(frozen=True)
class Citations:
    attached: tuple[Citation, ...] = ()
    unresolved: int = 0
    """How many numbers in markers named no source."""
    unsupported: tuple[Unsupported, ...] = ()


class Citer:
    """For the answers to one question. It does no work until it is asked."""

    def __init__(
        self,
        question: Question,
        sources: Sequence[Source],
        keywords: Keywords,
        rerank: Rerank | None = None,
        extract: Extract | None = None,
    ) -> None:
        self.sources = sources
        self._question = question
        self._keywords = keywords
        self._rerank = rerank and cache(rerank)
        # Each reading is used more than once, which a generator would not survive.
        self._extract = extract and cache(lambda question, text: tuple(extract(question, text)))
        self._verdict = cache(self._judged)

    def cite(self, answer: str, *, is_json: bool = False) -> Citations:
        statements = statements_in_json(answer) if is_json else list(find_statements(answer, self.sources))
        attached, unsupported = list[Citation](), [] if is_json else self._unsupported_code(answer)
        if doubted := self._doubted(statements):
            return Citations(unsupported=_in_order([*doubted, *unsupported]))
        for at, statement in enumerate(statements):
            verdict = self.verdict(statement)
            if verdict.reason:
                unsupported.append(Unsupported(statement.start, statement.end, verdict.reason, verdict.words))
                continue
            # What only points at a source may do so for sentences on either side of it.
            earned = (
                self.earned(statement, statements[max(at - _NEARBY, 0) : at] or statements[:_NEARBY])
                if statement.markers
                else {}
            )
            marked = [
                _citation(marker.start, marker.end, earned[number], "marker")
                for marker in statement.markers
                for number in marker.numbers
                if number in earned
            ]
            span = statement.start, statement.end
            attached += marked or [_citation(*span, line, "attributed") for line in verdict.lines]
        return Citations(tuple(attached), self.count_unresolved(statements), _in_order(unsupported))

    def cite_as_marked(self, answer: str) -> Citations:
        """For text that code took from the sources, each part with its marker at the end."""
        attached, start = [], 0
        for statement in find_statements(answer, self.sources):
            for marker in statement.markers:
                for source in self._named(marker.numbers):
                    if line := self._judge.closest_line(answer[start : marker.start], source):
                        attached.append(_citation(marker.start, marker.end, line, "marker"))
                start = marker.end
        return Citations(tuple(attached) or self.cite(answer).attached)  # A cap may have cut them all off.

    def verdict(self, statement: Statement, only: int | None = None) -> Verdict:
        sentence = " ".join(statement.text.split())
        return self._verdict(sentence, bool(statement.markers), statement.follows, only)

    def earned(self, statement: Statement, others: Sequence[Statement]) -> dict[int, Line]:
        """Those of its markers' numbers whose source bears it out, each with the line that does."""
        verdict = self.verdict(statement)
        named = self._named(sorted({number for marker in statement.markers for number in marker.numbers}))
        if verdict.reason:
            return {}
        if not verdict.lines or self._judge.only_names_sources(statement.text):
            verdicts = [self.verdict(other) for other in others[-_NEARBY:] if other is not statement]
            borne_out = {line.source.number: line for each in verdicts for line in reversed(each.lines)}
            if any(each.reason for each in verdicts):
                return borne_out
            closest = {s.number: self._judge.closest_line(statement.text, s) for s in named}
            return {number: line for number, line in closest.items() if line} | borne_out
        alone = [line for source in named for line in self.verdict(statement, source.number).lines]
        return {line.source.number: line for line in reversed([*verdict.lines, *alone])}

    def count_unresolved(self, statements: Sequence[Statement]) -> int:
        numbers = [n for statement in statements for marker in statement.markers for n in marker.numbers]
        return len(numbers) - len(self._named(numbers))

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self._question, self.sources, self._keywords, self._rerank, self._extract)

    @cached_property
    def _inherited(self) -> list[Line]:
        """What bore out the answer that is being reworked."""
        earlier = find_statements(self._question.last_answer, self.sources)
        verdicts = (self._judge.verdict(each.text, follows=each.follows) for each in earlier)
        lines = (line for verdict in verdicts for line in verdict.lines)
        return list({line.source.number: line for line in lines}.values())

    def _unsupported_code(self, answer: str) -> list[Unsupported]:
        return [
            Unsupported(*line.span(), verdict.reason, verdict.words)
            for line, is_for_a_shell in find_shell_lines(answer)
            if (verdict := self._judge.verdict_on_code(line[0], is_for_a_shell)).reason
        ]

    def _doubted(self, statements: Sequence[Statement]) -> tuple[Unsupported, ...]:
        """An answer that misses the question is not cited, however true, unless markers have gone out."""
        if len(statements) > _MOST_SENTENCES_DOUBTED or any(each.markers for each in statements):
            return ()
        verdicts = {each: self.verdict(each) for each in statements}
        lines = [line for verdict in verdicts.values() for line in verdict.lines]
        if not (doubt := lines and self._judge.doubt(" ".join(each.text for each in statements), lines)):
            return ()
        return tuple(
            Unsupported(each.start, each.end, verdict.reason or doubt, verdict.words)
            for each, verdict in verdicts.items()
            if verdict.reason or verdict.lines
        )

    def _judged(self, sentence: str, is_marked: bool, follows: bool, only: int | None) -> Verdict:
        verdict = self._judge.verdict(sentence, is_marked=is_marked, follows=follows, only=only)
        is_by_wording = not verdict.lines and verdict.words in ((), (sentence,))
        if is_by_wording and only is None and self._judge.is_a_translation(sentence) and self._inherited:
            return Verdict(self._inherited)
        return verdict

    def _named(self, numbers: Sequence[int]) -> list[Source]:
        return [self.sources[number - 1] for number in numbers if 1 <= number <= len(self.sources)]


def _in_order(spans: Sequence[Unsupported]) -> tuple[Unsupported, ...]:
    return tuple(sorted(spans, key=lambda span: span.start_index))


def _citation(start: int, end: int, line: Line, method: Literal["marker", "attributed"]) -> Citation:
    return Citation(start, end, line.source.at(line.text), line.text, method, "\n".join(line.header))
