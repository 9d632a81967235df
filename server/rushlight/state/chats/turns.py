"""What is told from a kept turn, and what it loses with a file. Pure."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from rushlight.state.erasures import Texts
from rushlight.state.quotes import erase_quotes

Turn = dict[str, Any]

_TITLE_CHARACTERS = 80
_BEFORE_A_MATCH, _MATCH_CHARACTERS = 12, 100


def fit_to_keep(turn: Turn) -> Turn:
    """Sources come with an answer's end. Without them, nothing could erase what it had quoted so far."""
    is_untraceable = turn["about"] and turn["state"] != "answered"
    return turn | {"answer": "", "reasoning": ""} if is_untraceable else turn


def title_from(question: str) -> str:
    words = " ".join(question[: 10 * _TITLE_CHARACTERS].split())
    return words if len(words) <= _TITLE_CHARACTERS else f"{words[: _TITLE_CHARACTERS - 1].rstrip()}…"


def searchable(text: str) -> str:
    return re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))


def text_of(turn: Turn) -> str:
    return f"{turn['question']}\n{turn['answer']}"


def match_in(turn: Turn, word: str) -> str:
    """A line's worth of the turn, from just before the first word that holds `word`."""
    words = text_of(turn).split()
    at = next((at for at, each in enumerate(words) if word in searchable(each)), 0)
    lead = words[at - 1 : at] if at and len(words[at - 1]) <= _BEFORE_A_MATCH else []
    return "…" * (at > len(lead)) + " ".join([*lead, *words[at : at + _MATCH_CHARACTERS]])[:_MATCH_CHARACTERS]


def without_lost_text(turns: Sequence[Turn], texts: Texts) -> list[Turn]:
    """All turns at once, since a later answer may repeat an earlier one's source."""
    parts: list[dict[str, Any]] = [
        {
            "type": "output_text",
            "text": turn["answer"],
            "annotations": [*turn["citations"], *turn["unsupported"]],
            "sources": turn["sources"],
            "reasoning": {"type": "reasoning_text", "text": turn["reasoning"]},
        }
        for turn in turns
    ]
    erase_quotes(parts, texts)
    return [_rebuilt(turn, part, texts) for turn, part in zip(turns, parts, strict=True)]


def _rebuilt(turn: Turn, part: dict[str, Any], texts: Texts) -> Turn:
    about, report = turn["about"], turn["report"]
    if about and texts.get(about["file_id"], "") is None:
        about = about | {"path": None, "file_id": None}  # Even a name may be a secret.
    lost = len(turn["sources"]) - len(part["sources"])
    return turn | {
        "about": about,
        "answer": part["text"],
        "reasoning": part["reasoning"]["text"],
        "citations": [each for each in part["annotations"] if "reason" not in each],
        "unsupported": [each for each in part["annotations"] if "reason" in each],
        "sources": part["sources"],
        "report": report | {"sources_erased": report["sources_erased"] + lost},
    }
