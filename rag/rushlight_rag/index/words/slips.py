"""What a word that is nowhere to be found may have been meant as.

A store keeps only hashes of its terms, so it has no words to compare with. The likely ones are spelt out
here, and looked up.
"""

from string import ascii_lowercase

from rushlight_rag.index.words.stems import script_of

_BEGINNINGS = (5, 7, 9)
_SHORTEST_GUESSED = 4
_SHORTEST_MISTYPED = 5  # Iran is not Iraq.
_SHORTEST_WITH_ANOTHER_INITIAL = 7  # Nor is Zambia Gambia.
_LONGEST_GUESSED = 24
_LETTERS_OF_SCRIPT = {
    script: "".join(map(chr, range(ord(first), ord(last) + 1)))
    for script, first, last in [
        ("ARABIC", "\N{ARABIC LETTER HAMZA}", "\N{ARABIC LETTER YEH}"),
        ("ARMENIAN", "ա", "ֆ"),
        ("CYRILLIC", "а", "ї"),
        ("DEVANAGARI", "\N{DEVANAGARI SIGN ANUSVARA}", "\N{DEVANAGARI SIGN VIRAMA}"),
        ("GREEK", "α", "ω"),
        ("HEBREW", "\N{HEBREW LETTER ALEF}", "\N{HEBREW LETTER TAV}"),
    ]
} | {"LATIN": ascii_lowercase}


def beginnings(folded: str) -> list[str]:
    """The terms by which a word is found from its first letters."""
    return [f"{folded[:length]}*" for length in _BEGINNINGS if length < len(folded)]


def may_be_a_slip(folded: str) -> bool:
    """Never a code or a figure: the one beside it is another thing."""
    return _SHORTEST_GUESSED <= len(folded) <= _LONGEST_GUESSED and not any(map(str.isdigit, folded))


def begun_by(folded: str) -> set[str]:
    """The `beginnings` of the words that start with this."""
    start = folded[: _BEGINNINGS[-1]]
    return {f"{start}*"} if len(start) in _BEGINNINGS else {f"{start}{each}*" for each in _letters(folded)}


def typos(folded: str) -> list[str]:
    """The words that have one letter more, less or different, or two the other way round."""
    letters = _letters(folded)
    cuts = [(folded[:at], folded[at:]) for at in range(len(folded))]
    found = [folded + letter for letter in letters]
    found += [head + tail[1] + tail[0] + tail[2:] for head, tail in cuts[:-1]]
    if len(folded) >= _SHORTEST_MISTYPED:
        for head, tail in cuts[len(folded) < _SHORTEST_WITH_ANOTHER_INITIAL :]:
            found += [head + letter + rest for letter in ["", *letters] for rest in (tail, tail[1:])]
    return found


def _letters(word: str) -> str:
    return _LETTERS_OF_SCRIPT.get(script_of(word), "")
