"""A name alone, as in "And Dunlin?", asks an earlier question again. A small model has to be told which."""

from collections.abc import Sequence

from rushlight_rag.ground.match.subjects import Subject, subjects
from rushlight_rag.ground.talk import signs
from rushlight_rag.index.words.stems import is_function_word
from rushlight_rag.index.words.tokens import normalise

_LONGEST_QUESTION = 200
_MOST_WORDS_BEFORE_THE_NAME = 2


def asked_again(message: str, questions: Sequence[str]) -> str:
    """The last full question, with the message's name in place of its own. Empty if that is in doubt."""
    if not (new := _name_alone(message)):
        return ""
    lead, name = new
    full = normalise(next((each for each in reversed(questions) if not _name_alone(each)), ""))
    if len(full) > _LONGEST_QUESTION or not signs.QUESTION_MARK.search(full):
        return ""
    match subjects(full):
        case []:
            return full
        # "And in Porto?" replaces a place, but not the Kestrel of "What does a Kestrel cost?".
        case [old] if f" {full[: old.start].lower()}".endswith(f" {lead}") and old.is_code == name.is_code:
            return f"{full[: old.start]}{name.text}{full[old.end :]}"
        case _:
            return ""


def _name_alone(message: str) -> tuple[str, Subject] | None:
    """The small words before the name, and the name."""
    normal = normalise(message)
    if len(normal) > _LONGEST_QUESTION or not (opening := signs.GOES_ON.match(normal)):
        return None
    if len(names := subjects(normal)) != 1 or any(map(str.isalnum, normal[names[0].end :])):
        return None
    lead = normal[opening.end() : names[0].start].lstrip(" ,").lower()
    is_short = len(lead.split()) <= _MOST_WORDS_BEFORE_THE_NAME and all(map(is_function_word, lead.split()))
    return (lead, names[0]) if is_short and not signs.ASKS.search(lead) else None
