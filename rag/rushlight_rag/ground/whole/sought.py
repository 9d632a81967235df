"""Reads "Which files in Tax mention the boiler, but not the roof?": what is sought, and in which files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rushlight_rag.ground.whole import cues
from rushlight_rag.ground.wording import Found, Wording, singular, stems_of, words_of
from rushlight_rag.shelf import ShelvedFile

_BUT_NOT = re.compile(r",? (?:but not|and not|without|aber nicht|mais pas|pero no) ", re.IGNORECASE)
_OR = re.compile(r",? (?:or|oder|ou) ")
_AND = re.compile(r",? (?:and|as well as|und|et) ")
_QUOTED = re.compile(r"[\"“„«]([^\"“”„«»]+)[\"”“»]")
_SIGNS_OF_A_NAME = re.compile(r"[+#]*")  # As in C++.


@dataclass(frozen=True)
class Sought:
    topic: str
    files: Sequence[ShelvedFile]
    is_literal: bool
    """Whether the words themselves are asked for, and not what they mean."""
    is_negated: bool = False
    phrases: frozenset[str] = frozenset()
    """The parts of the topic that must stand just so."""
    says_both: bool = False

    @property
    def alternatives(self) -> list[str]:
        return self._parts(_OR, _BUT_NOT.split(self.topic)[0])

    @property
    def unwanted(self) -> list[str]:
        return [part for each in _BUT_NOT.split(self.topic)[1:] for part in self._parts(_OR, each)]

    def parts_of(self, alternative: str) -> list[str]:
        return self._parts(_AND, alternative)

    def _parts(self, conjunction: re.Pattern[str], text: str) -> list[str]:
        if text in self.phrases or not conjunction.search(text):
            return [text]
        return [part for each in conjunction.split(text) for part in each.split(", ")]


def sought_in(
    wording: Wording, found: Sequence[Found], nouns: Sequence[Found], files: Sequence[ShelvedFile]
) -> Sought | None:
    """`found` are the words that ask for a list, and `nouns` those for files. Both are struck out."""
    verbs = wording.take_all(cues.MENTIONING)
    # In "Do you have any files about tax?" it is not the files that have.
    verbs = [verb for verb in verbs if verb.role == "word" or not nouns or verb.start > nouns[0].start]
    if not verbs:
        return None
    verb, is_literal = verbs[0], any(each.role == "word" for each in verbs)
    denials = [each for each in wording.find(cues.DENYING) if each.end == verb.start]
    for denial in denials:
        wording.take(denial.start, denial.end)
    files = _take_folder(wording, files, verb, nouns)
    little = {at for each in wording.find(cues.LITTLE) for at in range(each.start, each.end)}
    left = [at for at in wording.left() if at not in little]
    if nouns and nouns[0].start < verb.start:
        # "Which documents must I include" asks what some text says.
        between = [at for at in left if nouns[0].end <= at < verb.start]
        if between and not (is_literal and left[-1] < verb.start):
            return None
        before = [at for at in left if at < nouns[0].start]
    else:
        is_where = wording.words[found[0].start] in ("where", "anywhere") or bool(nouns)
        before = [] if is_where else [at for at in left if at < verb.start]
        if not is_literal or not (is_where or before):
            return None
    wanted = {singular(wording.words[at]) for at in before}  # As in "which contracts mention".
    files = [file for file in files if wanted <= stems_of(file.name)]
    left = [at for at in left if at not in before]
    if not left or (wanted and not files) or left[0] < verb.start < left[-1]:
        return None
    start, end = left[0], left[-1] + 1
    while start > verb.start and any(each.start == end for each in [*found, *nouns]):  # "The tax documents".
        end += 1
    topic, phrases = _written(wording, start, end)
    return Sought(topic, files, is_literal or bool(phrases), bool(denials), phrases, "both" in wording.words)


def _written(wording: Wording, start: int, end: int) -> tuple[str, frozenset[str]]:
    """The topic without its quotation marks, and its phrases."""
    text, first, last = wording.text, wording.spans[start][0], wording.spans[end - 1][1]
    quoted = [each for each in _QUOTED.finditer(text) if each.start() < last and first < each.end()]
    signs = _SIGNS_OF_A_NAME.match(text, last)
    first = min([first, *(each.start() for each in quoted)])
    last = max([signs.end() if signs else last, *(each.end() for each in quoted)])
    topic = _QUOTED.sub(r"\1", text[first:last])
    return topic, frozenset([*(each[1] for each in quoted), *re.findall(r"\w+[+#]+", topic)])


def _take_folder(
    wording: Wording, files: Sequence[ShelvedFile], verb: Found, nouns: Sequence[Found]
) -> Sequence[ShelvedFile]:
    """After the verb, "in Tax" may be a part of the topic. It is not if it says "folder", or stands alone."""
    folders = {file.id: set(words_of(file.path.rpartition("/")[0])) for file in files}
    known = set().union(*folders.values())
    for at in (at for at in wording.left() if wording.words[at] in cues.INSIDE):
        start = at + 1 + (wording.at(at + 1) in ("the", "my", "our"))
        end = start = start + (wording.at(start) in cues.FOLDER)
        while wording.at(end) in known:
            end += 1
        is_marked = not cues.FOLDER.isdisjoint([wording.at(start - 1), wording.at(end)])
        inside = [file for file in files if set(wording.words[start:end]) <= folders[file.id]]
        if start < end and inside and (is_marked or at == verb.end or (nouns and at == nouns[0].end)):
            wording.take(at, end + (wording.at(end) in cues.FOLDER))
            return inside
    return files
