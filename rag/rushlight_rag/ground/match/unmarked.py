"""Names without a capital, known by their place: where the best passage has its own, before the same noun."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from rushlight_rag.ground.match.reading import Reading
from rushlight_rag.ground.match.subjects import Subject, may_be_a_name
from rushlight_rag.ground.match.vocabulary import is_everyday, is_usually_a_name
from rushlight_rag.index.terms import pairs
from rushlight_rag.index.words.stems import ENGLISH, is_everyday_english, is_function_word
from rushlight_rag.index.words.tokens import HAN, HANGUL, normalise

_ADJECTIVE = re.compile(r"(?:ed|ing|y|ic|ble|ous|est|ive|ful|less|i[sz]e)$")
_KATAKANA = "\u30a1-\u30fa\u30fc"
_CLAUSE = re.compile(r"(?:^|[\n.,:;?!。、])\W*(?:[请請][问問])?")
_NOUN = rf"([{HAN}]{{2}}|[{_KATAKANA}]{{2}})"
_NAME_AND_NOUN = (
    # Nothing shows where a word in Han ends, so both usual lengths are tried.
    re.compile(rf"([{HAN}]{{2}}){_NOUN}"),
    re.compile(rf"([{HAN}]{{3}}){_NOUN}"),
    re.compile(rf"([{_KATAKANA}]{{3,}}(?![{_KATAKANA}])|[\u3041-\u3096]{{3,6}}){_NOUN}"),
    re.compile(rf"([{HANGUL}]{{2,}}) ([{HANGUL}]{{2}})"),
)
# The particles, counters and affixes that make a word a modifier or a clause of its own.
_NO_NAME = re.compile(
    r"^[新旧老大全]|[用款型式版性级台种次]$|[のなはがをにでともてくいるた]$|"
    r"[은는이가을를의에서도로와과한된인할운른용형식]$"
)
_LEAST_SHARE_OF_THE_REST = 0.5


def unmarked_names(reading: Reading, is_rare: Callable[[str], bool]) -> list[Subject]:
    if reading.is_in_english:
        return list(_in_lower_case(reading, is_rare))
    return list(_without_case(reading))


def _in_lower_case(reading: Reading, is_rare: Callable[[str], bool]) -> Iterator[Subject]:
    """As "borealis pump" is for "Aquilo pump"."""
    for word, after in pairwise(reading.words):
        end = word.start + len(word.text)
        if word.terms or after.start != end + 1 or not word.text.isalpha():
            continue
        rivals = re.findall(rf"(?<=\w )([A-Z]\w+) (?i:{re.escape(after.text)})\b", reading.passages[0].text)
        if all(map(is_everyday_english, rivals)) or not may_be_a_name(word.text.title(), ENGLISH):
            continue
        if is_usually_a_name(word.text) or (not _ADJECTIVE.search(word.text) and is_rare(word.text)):
            yield Subject(word.text, word.start, end)


def _without_case(reading: Reading) -> Iterator[Subject]:
    """Neither side has a capital, so both names must open their clauses, and the rest must agree."""
    held, named = reading.terms[0], list(_openings(normalise(reading.passages[0].text)))
    for name, noun in _openings(reading.question):
        rivals = [rival.text for rival, its_noun in named if its_noun == noun]
        if not rivals or held & {*pairs(name.text)} or any(rival in reading.question for rival in rivals):
            continue
        # Words that share half of their characters are often synonyms.
        if any(2 * len({*rival} & {*name.text}) >= len(name.text) for rival in rivals):
            continue
        rest = [bool(word.terms & held) for word in reading.words if word.start >= name.end]
        if sum(rest) >= _LEAST_SHARE_OF_THE_REST * len(rest):
            yield name
            return


def _openings(text: str) -> Iterator[tuple[Subject, str]]:
    """What may be a name at the start of a clause, with the first two characters of the noun after it."""
    for clause in _CLAUSE.finditer(text):
        for found in filter(None, (pattern.match(text, clause.end()) for pattern in _NAME_AND_NOUN)):
            name, noun = found.groups()
            has_a_particle = any(map(is_function_word, re.findall(f"[{HAN}]", name + noun)))
            if not (has_a_particle or is_everyday(name) or is_function_word(name) or _NO_NAME.search(name)):
                yield Subject(name, *found.span(1)), noun
