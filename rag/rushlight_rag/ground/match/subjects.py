"""The names and codes in a question: what it is about, as far as its spelling tells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rushlight_rag.ground.match.numbered import Numbered, numbered
from rushlight_rag.index.words.dates import find_dates
from rushlight_rag.index.words.stems import is_everyday_english, is_function_word, language_of, other_script
from rushlight_rag.index.words.tokens import HAN, UNSPACED, Run, is_unspaced, runs

_LETTER = rf"[^\W_{UNSPACED}]"
_CODE = re.compile(rf"(?:[A-Z]{{2,5}} (?=\d{{3}}))?{_LETTER}+(?:[-_./]{_LETTER}+)*")
# A figure with its unit or ending, a range, or a quarter or financial year.
_QUANTITY = re.compile(
    r"[\d.]+[a-z]{0,4}[23]?(?:-[a-z]+)*|\d{1,4}[-/]\d{1,4}[a-z]*|(?:[a-z]+-)+\d+(?:st|nd|rd|th|s)\b.*|"
    r"(?:fy|eur|usd|gbp|chf|top|q[1-4]|h[12])[-/\d ]*|(?:in|mid|pre|post|[a-z]+(?= ))[- ]?(?:19|20)\d\d",
    re.IGNORECASE,
)
_FILE_NAME = re.compile(
    r".+\.(?:csv|docx?|eml|epub|html?|json|md|msg|od[pst]|pdf|pptx?|rst|rtf|tsv|txt|xlsx?|xml|ya?ml)",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"<[^<>\s]{1,40}>")
_SHORTEST_CODE = 4
_SHORTEST_NUMERIC_CODE = 5  # Leaves out years.
# Scripts without capitals mark a name in other ways: by brackets, by katakana, or by what follows it.
_UNCASED_NAME = re.compile(
    r"(?<=[《『])[^》』\n]{2,30}(?=[》』])|"
    rf"(?:(?![的在是和与对于问请了们这那该本我你贵家个每子母总分])[{HAN}]){{2,4}}(?=公司|集团|银行|株式会社)|"
    r"[\u30a1-\u30fc]{3,}(?=社|銀行|株式会社)"
)
_SENTENCE_START = re.compile(r"(?:^|[.?!:;¿¡])[\W\d]*$")
_INSIDE_A_NAME = re.compile(r"[ \-'’]| & ")
# Or it leads a German compound, which has no hyphen unless it starts with a name.
_OWNS = re.compile(r"['’]s\b|-[A-ZÄÖÜ]")
_CUE_REACH = 24
# As in "Boeing 737" and "12 Alder Street". A year is no part of a name.
_MODEL_NUMBER = re.compile(r" (?!(?:19|20)\d\d)\d{1,4}(?![\w%]|[.,:/-]\d)")
_NUMBER_BEFORE = re.compile(r"(?<![\w.,:/-])\d{1,3}(?:st|nd|rd|th)? $")
_COMPANY = re.compile(
    r",? (?:Inc|Ltd|Limited|LLC|Plc|PLC|Corp|Corporation|Co|Company|Group|Holdings|GmbH|AG|SA|BV)\b"
)
# The asker, or somebody of theirs, is not what is asked about.
_A_PERSON_FOLLOWS = re.compile(
    r"\b(?:I am|I['’]m|name is|this is|hi|hello|dear|thanks|thank you|regards|cheers|ich heiße|"
    r"je m['’]appelle|me llamo|меня зовут|"
    r"my (?:colleague|boss|manager|friend|wife|husband|partner|son|daughter)),? $",
    re.IGNORECASE,
)
# Capitals by custom; how an answer is wanted; and abbreviations that a document may put otherwise.
_COMMON_CAPITALS = """
ok monday tuesday wednesday thursday friday saturday sunday mondays tuesdays wednesdays thursdays fridays
saturdays sundays january february march april may june july august september october november december
christmas easter mr mrs ms dr inc ltd limited llc plc corp corporation co company gmbh rushlight question
internet wifi wi fi let today yesterday tomorrow here everyone someone nobody
english german french spanish italian portuguese dutch russian chinese japanese korean arabic hindi polish
swedish danish norwegian finnish greek turkish czech ukrainian hebrew vietnamese indonesian thai
json yaml csv pdf markdown html excel word powerpoint
asap am pm aka ai ceo cfo cto diy eta eu eur faq fyi gbp hq hr id it not ooo pc pin pto tl tldr tv uk url us
usa usd vat wfh
"""
_NO_NAMES = frozenset(_COMMON_CAPITALS.split())


@dataclass(frozen=True)
class Subject:
    text: str
    start: int
    end: int
    is_code: bool = False

    @property
    def numbered(self) -> Numbered | None:
        return None if self.is_code else numbered(self.text)


def subjects(normal: str, usual_language: str | None = None) -> list[Subject]:
    """In the order of the question, which is normalised. A short one may not show its language."""
    passed_over = {at for date in find_dates(normal) for at in range(date.start, date.end)}
    passed_over.update(*(range(*tag.span()) for tag in _MARKUP.finditer(normal)))
    found = [
        Subject(code[0], *code.span(), is_code=True)
        for code in _CODE.finditer(normal)
        if _is_code(code[0]) and code.start() not in passed_over
    ]
    found += [Subject(name[0], *name.span()) for name in _UNCASED_NAME.finditer(normal)]
    taken = passed_over.union(*(range(each.start, each.end) for each in found))
    for line in re.finditer(r".+", normal):
        words = [run for run in runs(line[0]) if run.start() + line.start() not in taken]
        for start, end in _capitalised(
            words, None if other_script(line[0]) else language_of(line[0]) or usual_language
        ):
            found.append(Subject(line[0][start:end], line.start() + start, line.start() + end))
    return sorted(found, key=lambda subject: subject.start)


def _is_code(word: str) -> bool:
    if word.isdigit():  # A round one is an amount.
        return len(word) >= _SHORTEST_NUMERIC_CODE and not word.endswith("00")
    is_marked = "_" in word or any(map(str.isdigit, word)) or bool(_FILE_NAME.fullmatch(word))
    return len(word) >= _SHORTEST_CODE and is_marked and not _QUANTITY.fullmatch(word)


def _capitalised(words: Sequence[Run], language: str | None) -> Iterator[tuple[int, int]]:
    if not words:
        return
    line = words[0].string
    has_lower_case = any(word[0][0].islower() or is_unspaced(word) for word in words if word[0][1:])
    if not has_lower_case and any(is_function_word(word[0].lower(), language) for word in words[1:]):
        return  # Shouted, or written as a headline.
    for group in _groups(words, language):
        start, end = group[0].start(), group[-1].end()
        before = line[max(start - _CUE_REACH, 0) : start]
        if _A_PERSON_FOLLOWS.search(before):
            continue
        # Any word may open a sentence, and in German every noun has a capital.
        is_in_doubt = language == "de" or _SENTENCE_START.search(before)
        if model := _MODEL_NUMBER.match(line, end):
            end = model.end()
        if len(group) > 1 and (number := _NUMBER_BEFORE.search(before)):
            start -= len(number[0])
        is_a_label = len(group) > 1 and line[end : end + 1] == ":"
        if len(group) == 1 and is_everyday_english(group[0][0]) and end == group[0].end():
            continue
        is_owner = len(group) == 1 and _OWNS.match(line, end)
        if (
            not (is_in_doubt and group[0][0][1:].islower())
            or is_a_label
            or is_owner
            or _COMPANY.match(line, end)
        ):
            yield start, end
        elif len(group) > 1:
            yield group[1].start(), end


def _groups(words: Sequence[Run], language: str | None) -> list[list[Run]]:
    groups: list[list[Run]] = []
    for word in words:
        if may_be_a_name(word[0], language):
            gap = word.string[groups[-1][-1].end() : word.start()] if groups else ""
            if language == "de" and gap == "-":  # The rest of a compound.
                continue
            if _INSIDE_A_NAME.fullmatch(gap):
                groups[-1].append(word)
            else:
                groups.append([word])
    return groups


def may_be_a_name(word: str, language: str | None) -> bool:
    if len(word) < 2 or word == word.lower() or word.lower() in _NO_NAMES or _QUANTITY.fullmatch(word):
        return False
    return not is_function_word(word.lower(), language)
