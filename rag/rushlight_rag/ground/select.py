"""What the model is shown of the evidence, or else what is answered without it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rushlight_rag.ground.cite import Citation
from rushlight_rag.ground.question import Question
from rushlight_rag.ground.sources import Source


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
