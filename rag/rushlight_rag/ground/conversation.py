"""A conversation as grounding sees it, whichever API it came through."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Said:
    role: Literal["user", "assistant"]
    text: str


Conversation = Sequence[Said]
"""It ends with the user's last message, and is empty if there is none."""


def up_to_the_question(said: Sequence[Said]) -> Conversation:
    """What follows the last question, such as a call of a tool, is part of its answer."""
    return said[: max((at + 1 for at, each in enumerate(said) if each.role == "user"), default=0)]
