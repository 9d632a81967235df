"""A name alone, as in "And Dunlin?", asks an earlier question again. A small model has to be told which."""

from collections.abc import Sequence

from rushlight_rag.ground.match.subjects import Subject, subjects
from rushlight_rag.ground.talk import signs
from rushlight_rag.ground.talk.message import Message, Word
from rushlight_rag.ground.talk.pool import Held
from rushlight_rag.index.words.stems import is_function_word
from rushlight_rag.index.words.tokens import is_unspaced, normalise, runs

_LONGEST_QUESTION = 200
_MOST_WORDS_BEFORE_THE_NAME = 2
_LONGEST_PARTICLE = 2


def with_another_name(asked: Message, ours: Held, message: Message, theirs: Held) -> str:
    """In any language: the question, with the word that names their files where it named ours."""
    old, new, full = _naming(asked, ours, theirs), _naming(message, theirs, ours), normalise(asked.text)
    if len(old) != 1 or len(new) != 1 or len(full) > _LONGEST_QUESTION:
        return ""
    meant = full.replace(old[0].text, new[0].text, 1)
    # "Gdzie jest Lipowa?" asks something of its own, in words that the earlier question lacks.
    own = [run for run in runs(normalise(message.text).replace(new[0].text, " ")) if run[0] not in meant]
    is_a_fragment = all(
        len(run[0]) <= _LONGEST_PARTICLE
        or (run.start() == 0 and not is_unspaced(run))
        or (is_unspaced(run) and run[0][:-_LONGEST_PARTICLE] in meant)
        for run in own
    )
    return meant if is_a_fragment else ""


def _naming(message: Message, these: Held, others: Held) -> list[Word]:
    return [word for word in message.words if word.is_in(these.label) and not word.is_in(others.label)]


def asked_again(message: str, questions: Sequence[str]) -> str:
    """For a name that no file is called after: the last full question with it. Empty if that is in doubt."""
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
