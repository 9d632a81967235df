"""What the last message asks, once it has been read in its conversation."""

import re
from dataclasses import dataclass
from typing import Literal

# Of a long message, such as a pasted page with a question above or below it, only the ends are searched.
_END_CHARACTERS = 800

_WANTS_OVERVIEW = re.compile(
    r"\b(?:summar\w+|overview|outline|gist|tl;?dr|(?:main|key) (?:points?|ideas?|topics?|findings|takeaways)|"
    r"explain|describe|tell me (?:more|about)|list|steps|compare|zusammen\w*|überblick|erklär\w+|"
    r"beschreib\w+)\b|\babout\W*$|^\W*how (?:do|can|should) (?:i|we|you)\b|总结|概括|摘要|概述|列出|解释",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Question:
    text: str
    """The last user message, with any offer that it takes up or question that it asks again.

    For a rework, the question before."""
    scope: Literal["conversation", "passages", "last answer"]
    """Where its answer lies: in no document, in the documents, or in the answer that is to be reworked."""
    query: str = ""
    """What to search for. For a follow-up: the message that opened its subject, the last exchange, and it."""
    last_answer: str = ""
    """The answer that it may ask to have reworked."""
    is_placed: bool = False
    """Whether the talk has shown which files it is about, however few of its own words they have."""
    is_about_a_whole: bool = False
    """Whether it is answered from whole files, so that no one line can be its answer."""
    focus: str = ""
    """For a follow-up that needs less than `query`: the message, alone or after its subject's opener."""


def searched_part(message: str) -> str:
    if len(message) <= 2 * _END_CHARACTERS:
        return message
    return f"{message[:_END_CHARACTERS]}\n{message[-_END_CHARACTERS:]}"


def wants_overview(question: str) -> bool:
    """Whether the answer is spread over a passage, so that no single sentence can hold it."""
    return _WANTS_OVERVIEW.search(question) is not None
