"""A name alone, as in "And Dunlin?", asks an earlier question again. A small model has to be told which."""

import re
from collections.abc import Sequence

from rushlight_rag.ground.match.subjects import Subject, subjects
from rushlight_rag.ground.talk import signs
from rushlight_rag.ground.talk.message import Message
from rushlight_rag.ground.talk.pool import Held
from rushlight_rag.index.words.stems import is_function_word
from rushlight_rag.index.words.tokens import is_unspaced, normalise, runs

_LONGEST_QUESTION = 200
_MOST_WORDS_BEFORE_THE_NAME = 2
_LONGEST_PARTICLE = 2
# An article alone is not enough: after "Who made the kettle?", "And the warranty?" asks something else.
_PHRASE = re.compile(
    r"\W*((?:for|in|on|at|with|without|from|für|im|am|bei|mit|ohne|pour|en|avec|para|con|per|voor|для|в)"
    r"(?: \w{1,5})?) (\w+)\W*",
    re.IGNORECASE,
)


def with_another_name(asked: Message, ours: Held, message: Message, theirs: Held) -> str:
    """In any language: the question, with the words that name their files where it named ours."""
    old, new, full = _naming(asked, ours, theirs), _naming(message, theirs, ours), normalise(asked.text)
    if len(old) != 1 or len(new) != 1 or len(full) > _LONGEST_QUESTION:
        return ""
    meant = full.replace(old[0], new[0], 1)
    # "Gdzie jest Lipowa?" asks something of its own, in words that the earlier question lacks.
    own = [run for run in runs(normalise(message.text).replace(new[0], " ")) if run[0] not in meant]
    is_a_fragment = all(
        len(run[0]) <= _LONGEST_PARTICLE
        or (run.start() == 0 and not is_unspaced(run))
        or (is_unspaced(run) and run[0][:-_LONGEST_PARTICLE] in meant)
        for run in own
    )
    return meant if is_a_fragment else ""


def _naming(message: Message, these: Held, others: Held) -> list[str]:
    """Each word of their label, with any name of theirs beside it, as in "Heron toaster"."""
    labels = [w.text for w in message.words if w.is_in(these.label) and not w.is_in(others.label)]
    names = [w.text for w in message.words if w.is_name and w.is_in(these.text) and not w.is_in(others.text)]
    if not labels:
        return []
    word = "|".join(map(re.escape, sorted([*labels, *names], key=len, reverse=True)))
    stretches = dict.fromkeys(re.findall(f"(?:{word})(?: (?:{word}))*", normalise(message.text)))
    return [stretch for stretch in stretches if any(label in stretch for label in labels)]


def asked_again(message: str, questions: Sequence[str]) -> str:
    """For what no file is called after: the last full question with it. Empty if that is in doubt."""
    name, phrase = _name_alone(message), _phrase_alone(message)
    if not (name or phrase):
        return ""
    full_ones = (each for each in reversed(questions) if not (_name_alone(each) or _phrase_alone(each)))
    full = normalise(next(full_ones, ""))
    if len(full) > _LONGEST_QUESTION or not signs.QUESTION_MARK.search(full):
        return ""
    if name and (meant := _with_the_name(full, *name)):
        return meant
    return _with_the_phrase(full, *phrase) if phrase else ""


def _with_the_name(full: str, lead: str, name: Subject) -> str:
    match subjects(full):
        case []:
            return full
        # "And in Porto?" replaces a place, but not the Kestrel of "What does a Kestrel cost?".
        case [old] if f" {full[: old.start].lower()}".endswith(f" {lead}") and old.is_code == name.is_code:
            return f"{full[: old.start]}{name.text}{full[old.end :]}"
        case _:
            return ""


def _with_the_phrase(full: str, lead: str, word: str) -> str:
    """For "And for children?", in place of the one word that follows "for" at the question's end."""
    old = re.search(rf"\b{re.escape(lead)} (\w+)\W*$", full, re.IGNORECASE)
    is_of_a_kind = old and (old[1].istitle(), old[1].isdigit()) == (word.istitle(), word.isdigit())
    return f"{full[: old.start(1)]}{word}{full[old.end(1) :]}" if old and is_of_a_kind else ""


def _phrase_alone(message: str) -> tuple[str, str] | None:
    """A preposition with any article, and the one word after them."""
    normal = normalise(message)
    opening = _opening(normal)
    phrase = _PHRASE.fullmatch(normal, opening) if opening else None
    return (phrase[1], phrase[2]) if phrase and not signs.POINTS_BACK.search(phrase[2]) else None


def _opening(normal: str) -> int:
    """Where "And", or "And what about", ends. 0 if a message does not open so."""
    first = signs.GOES_ON.match(normal) if len(normal) <= _LONGEST_QUESTION else None
    return (signs.GOES_ON.match(normal, first.end()) or first).end() if first else 0


def _name_alone(message: str) -> tuple[str, Subject] | None:
    """The small words before the name, and the name."""
    normal = normalise(message)
    if not (opening := _opening(normal)):
        return None
    if len(names := subjects(normal)) != 1 or any(map(str.isalnum, normal[names[0].end :])):
        return None
    lead = normal[opening : names[0].start].lstrip(" ,").lower()
    is_short = len(lead.split()) <= _MOST_WORDS_BEFORE_THE_NAME and all(map(is_function_word, lead.split()))
    return (lead, names[0]) if is_short and not signs.ASKS.search(lead) else None
