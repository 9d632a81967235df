"""Commands that no source gives: a real program with an invented subcommand has only familiar words."""

import re
from collections.abc import Iterator, Sequence

from rushlight_rag.ground.support.lines import Reading
from rushlight_rag.index.words.stems import is_function_word

_PROMPT = r"(?:[$>] )?(?:sudo )?"
_WORD = r"[a-z][a-z\d]*(?:-[a-z\d]+)*"
_COMMAND = re.compile(rf"{_PROMPT}(?!sudo )(({_WORD}) ([a-z]{{2,}}(?:-[a-z]+)*))(?: [^=(){{;]*)?")
_IN_CODE_MARKS = re.compile(r"`+([^`]+)`+")
_MAY_STAND_ALONE = re.compile(r"(?:\S+ ){1,7}\S*[^\s.!?:,]")
_PLACEHOLDER = re.compile(
    r"(?:my|your|some|example|sample|new|old)[a-z-]*|[a-z-]*(?:name|file|dir|path)s?|"
    r"foo|bar|directory|folder|package|program|command|user|host|url|pattern|string|text|value|options?"
)
# Their second word is an argument, whatever it is. The last are the shell's own.
_HAVE_NO_SUBCOMMANDS = """
cat cd chgrp chown cp echo export find grep help import info less ln ls man mkdir mv ping rm rmdir ssh su
touch which case do elif else exit for if local read return set source then unset until while
"""
_PLAIN_PROGRAMS = frozenset(_HAVE_NO_SUBCOMMANDS.split())
_FEWEST_SUBCOMMANDS = 2


class Commands:
    def __init__(self, asked: str, readings: Sequence[Reading]) -> None:
        self._asked = asked.lower()
        self._texts = [each.whole.text.lower() for each in readings]

    def invented_in(self, sentence: str, follows: bool) -> list[str]:
        """A small model also gives a command without code marks, on a line after what it does."""
        is_bare = follows and _MAY_STAND_ALONE.fullmatch(sentence)
        bare = self.invented(sentence, is_sure=False) if is_bare else []
        return [*bare, *(each for code in _IN_CODE_MARKS.findall(sentence) for each in self.invented(code))]

    def invented(self, code: str, *, is_sure: bool = True) -> list[str]:
        """Each as its program and subcommand. Unless `is_sure`, the code may be mere words."""
        return [
            found[1]
            for part in re.split(r"&&|\||\s#.*", code)
            if (found := _COMMAND.fullmatch(part.strip())) and self._is_invented(found[2], found[3], is_sure)
        ]

    def _is_invented(self, program: str, word: str, is_sure: bool) -> bool:
        if program in _PLAIN_PROGRAMS or is_function_word(program) or _PLACEHOLDER.fullmatch(word):
            return False
        if any(_gives(text, program, word) for text in [self._asked, *self._texts]):
            return False
        may_be_the_users = re.search(_whole(word), self._asked) is not None
        if is_sure and not may_be_the_users:
            return True
        return not is_function_word(word) and len(set(self._subcommands_of(program))) >= _FEWEST_SUBCOMMANDS

    def _subcommands_of(self, program: str) -> Iterator[str]:
        """The words that follow it in code marks, or where it opens a line or a cell."""
        usage = re.compile(rf"(?:^ *|`|\| ){_PROMPT}{program} ({_WORD})(?![\w/]|\.\w)", re.MULTILINE)
        for word in (word for text in self._texts for word in usage.findall(text)):
            if not (is_function_word(word) or _PLACEHOLDER.fullmatch(word)):
                yield word


def _gives(text: str, program: str, word: str) -> bool:
    """Together but for options or a PDF's lost space, or as a manual lists or names its subcommands."""
    together = rf"(?<![\w-]){program}(?: +[-\[][^\n]{{0,200}}? |\s*){word}(?![\w-])"
    named = rf"{_whole(word)}\W{{1,2}}(?:sub-?)?command|commands?\W{{1,3}}{_whole(word)}|`{word}`"
    listed = rf"^[ •*-]*{word}(?:$|:|  | [-–—|\[<(])"
    return bool(
        re.search(together, text)
        or (re.search(_whole(program), text) and re.search(f"{named}|{listed}", text, re.MULTILINE))
    )


def _whole(word: str) -> str:
    return rf"(?<![\w-]){word}(?![\w-])"
