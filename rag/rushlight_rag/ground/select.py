"""What the model is shown of the evidence, or else what is answered without it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rushlight_rag.errors import InputTooLongError
from rushlight_rag.ground.cite import Citation
from rushlight_rag.ground.fitting import fit_sources
from rushlight_rag.ground.gather import Evidence
from rushlight_rag.ground.overlap import Keywords
from rushlight_rag.ground.question import Question, searched_part
from rushlight_rag.ground.ranking import rank_units
from rushlight_rag.ground.shown import Limits
from rushlight_rag.ground.sources import Source
from rushlight_rag.ground.units import split_units


@dataclass(frozen=True)
class Selection:
    fixed_answer: str | None = None
    """If there is one, no model is asked."""
    query: str | None = None
    """None when no search was needed."""
    sources: Sequence[Source] = ()
    context_tokens: int = 0
    failure: str | None = None
    """Why the store could not be searched."""
    prompt: str | None = None
    """Takes the place of the last user message. None leaves that as it is."""
    note: str = ""
    """Follows the answer."""
    question: Question = field(default=Question("", "conversation"))
    citations: Sequence[Citation] | None = None
    """Those of a `fixed_answer` that code worked out. None for any other."""


def select_sources(evidence: Evidence, keywords: Keywords, limits: Limits) -> list[Source]:
    """Empty only for no evidence. Raises `InputTooLongError` if nothing of it fits."""
    question, passages = evidence.question, evidence.passages
    if not passages:
        return []
    units = [split_units(passage) for passage in passages]
    picks = rank_units(searched_part(question.text), question.query, passages, units, keywords)
    if sources := fit_sources(passages, units, picks, limits.admit):
        return sources
    shortest = limits.count_tokens([Source(1, passages[picks[0].passage], "", ())])
    raise InputTooLongError("A source's label", shortest, limits.tokens, "tokens")
