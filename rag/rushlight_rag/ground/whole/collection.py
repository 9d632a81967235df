"""Answers "What documents are there?" and "Which files mention…?" from the index, with no model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from rushlight_rag.ground.computed import computed
from rushlight_rag.ground.gather import Evidence
from rushlight_rag.ground.question import Question
from rushlight_rag.ground.reach import Reach
from rushlight_rag.ground.talk import signs
from rushlight_rag.ground.talk.exchanges import needs_search
from rushlight_rag.ground.whole import cues
from rushlight_rag.ground.whole.listing import listing
from rushlight_rag.ground.whole.mentions import mentions
from rushlight_rag.ground.whole.sought import Sought, sought_in
from rushlight_rag.ground.wording import Wording, words_of
from rushlight_rag.index.words.stems import is_function_word
from rushlight_rag.shelf import Shelf, ShelvedFile

_MOST_WORDS = 30
_MOST_WORDS_OF_A_NEW_TOPIC = 4


def about_the_files(said: Sequence[str], question: Question, reach: Reach, shelf: Shelf) -> Evidence | None:
    """`said` are the user's last few messages, as they were written."""
    asked = _read(question.text, shelf) or _asked_again(said, shelf)
    if isinstance(asked, Sought):
        statements = mentions(asked, reach, shelf)
    else:
        statements = listing(asked[0], shelf, only_unread=asked[1]) if asked else []
    return Evidence(question, show=partial(computed, statements, gap="\n")) if statements else None


def _read(text: str, shelf: Shelf) -> Sought | tuple[list[ShelvedFile], bool] | None:
    """What is sought in the files; or those to list, and whether only the unread ones."""
    wording = Wording(text)
    if len(wording.words) > _MOST_WORDS:
        return None
    kinds, found = wording.take_all(cues.KINDS), wording.take_all(cues.LISTING)
    roles = {each.role for each in found}
    nouns = sorted([*kinds, *(each for each in found if each.role == "files")], key=lambda each: each.start)
    if "asks" not in roles or not (
        nouns or any(verb.role == "word" for verb in wording.find(cues.MENTIONING))
    ):
        return None
    suffixes = tuple(f".{suffix}" for kind in kinds[:1] if kind is nouns[0] for suffix in kind.role.split())
    files = [file for file in shelf.files() if file.name.lower().endswith(suffixes or "")]
    files.sort(key=lambda file: file.name.casefold())
    if nouns and (meant := _called_so(wording, files)) is not None:
        return meant, "unread" in roles
    return sought_in(wording, found, nouns, files) if shelf.lists_all() else None


def _asked_again(said: Sequence[str], shelf: Shelf) -> Sought | None:
    """After "Which files mention the boiler?", "And the roof?" asks the same of another topic."""
    topics = list(map(_new_topic, said))
    start = max((at for at, topic in enumerate(topics) if not topic), default=0)
    earlier = _read(said[start], shelf) if said and topics[-1] else None
    return replace(earlier, topic=topics[-1], phrases=frozenset()) if isinstance(earlier, Sought) else None


def _new_topic(text: str) -> str:
    if not (opening := signs.GOES_ON.match(text)):
        return ""
    wording = Wording(rest := text[opening.end() :])
    wording.take_all(cues.LITTLE)
    left = wording.left()
    is_short = 0 < len(left) <= len(wording.words) <= _MOST_WORDS_OF_A_NEW_TOPIC
    # "And in the Tax folder?", "And who is she?" and "And delete them" ask something else.
    asks_more = signs.ASKS.search(rest) or signs.POINTS_BACK.search(rest) or cues.INSIDE & set(wording.words)
    is_idle = not needs_search(rest) or all(map(is_function_word, wording.words))
    return wording.written(left[0], left[-1] + 1) if is_short and not (asks_more or is_idle) else ""


def _called_so(wording: Wording, files: Sequence[ShelvedFile]) -> list[ShelvedFile] | None:
    """None if the question has words that neither ask for a list nor name a folder or a file."""
    known = {at for found in wording.find(cues.HOLDING) for at in range(found.start, found.end)}
    wanted = {wording.words[at] for at in wording.left() if at not in known}
    if not wanted:
        return list(files)
    if wanted > (words := wanted - cues.CALLED) and words:
        return [file for file in files if words <= set(words_of(file.name))] or None
    inside = [file for file in files if wanted <= set(words_of(file.path.rpartition("/")[0]))]
    return inside if inside and not (cues.INSIDE | cues.FOLDER).isdisjoint(wording.words) else None
