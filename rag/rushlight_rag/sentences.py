"""Finds where sentences begin and end, in one pass over the text."""

import re

_LINE = re.compile(r"[^\n\r\u2028\u2029]+")
_STOP = re.compile(
    r"""(?P<wide>[。！？｡]+[”’」』）】》)"']*)|(?P<marks>[.!?…؟।]+)["'”’“‘»«)\]*_]*(?:\[\d{1,3}\])*"""
)
_NEXT_WORD = re.compile(r"\s+(\S{1,24})")
_INITIALS = re.compile(r"[^\W\d_](?:\.-?[^\W\d_])*|Ph\.D")
_LONGEST_WORD = 24


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ABBREVIATIONS = _words(
    "mr mrs ms dr prof st sr jr rev hon gen gov sen rep col capt lt sgt mt messrs vs cf al approx ca viz "
    "fig figs eq eqs dept univ e.g i.e "
    "bzw bspw vgl ggf evtl sog inkl exkl zzgl hr fr frl dipl ing abb tab hl geb gest lat engl mio mrd z.b d.h"
)
# These are also ordinary last words, so they continue a sentence only when a number follows.
_BEFORE_NUMBERS = _words(
    "no nos vol vols pp ch sec art ref refs para ver nr abs bd kap tel max min est "
    "jan feb mar apr jun jul aug sep sept oct okt nov dec dez"
)
_GERMAN_BEFORE_ORDINALS = _words(
    "am im vom zum zur beim der die das dem den des ein eine einem einen einer "
    "sein seine seinem seinen seiner ihr ihre ihrem ihren ihrer"
)
_GERMAN_AFTER_ORDINALS = _words(
    "januar februar märz april mai juni juli august september oktober november dezember "
    "jahrhundert jahrhunderts jh"
)
_OPENERS = _words("The This These That It In He She They We However But There Der Die Das Er Sie Es")


def split_sentences(text: str) -> list[tuple[int, int]]:
    """The (start, end) of each sentence. Only white space lies outside them; a line break always ends one."""
    spans: list[tuple[int, int]] = []
    for match in _LINE.finditer(text):
        line, start = match.group(), 0
        ends = [stop.end() for stop in _STOP.finditer(line) if _ends_sentence(line, stop)]
        for end in [*ends, len(line)]:
            piece = line[start:end]
            if sentence := piece.strip():
                first = match.start() + end - len(piece.lstrip())
                spans.append((first, first + len(sentence)))
            start = end
    return spans


def _ends_sentence(line: str, stop: re.Match[str]) -> bool:
    if stop["wide"]:
        return True
    following = _NEXT_WORD.match(line, stop.end())
    if following is None:
        # Chinese and Japanese put no space after a narrow mark either.
        return stop["marks"][-1] in "!?" and "\u3040" <= line[stop.end() : stop.end() + 1] <= "\u9fff"
    after = following[1]
    if after[0].islower() or after[0] in ",;:|.":
        return False
    if stop["marks"] != ".":
        return True
    before = line[max(0, stop.start() - _LONGEST_WORD) : stop.start()].split()
    return not before or not _dot_belongs_to_word(before, after, stop.start())


def _dot_belongs_to_word(before: list[str], after: str, column: int) -> bool:
    word = before[-1].lstrip("([\"'“‘„«")
    if word.lower() in _ABBREVIATIONS or (word.lower() in _BEFORE_NUMBERS and after[0].isdigit()):
        return True
    if _INITIALS.fullmatch(word):
        return after not in _OPENERS
    if len(word) > 8 or not word.replace(".", "").isdigit():
        return False
    if len(before) == 1:
        return column < _LONGEST_WORD  # The number of a list item.
    return len(word) <= 3 and (
        before[-2].lower() in _GERMAN_BEFORE_ORDINALS or after.lower().rstrip(".,;") in _GERMAN_AFTER_ORDINALS
    )
