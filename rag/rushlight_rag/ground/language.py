"""The language that a question is asked in, so that a model can be told to answer in it.

A wrong name does more harm than none, so a question that leaves doubt gets none.
"""

import re
from collections import Counter
from collections.abc import Sequence

from rushlight_rag.encode.languages import LANGUAGE_NAMES
from rushlight_rag.ground.question import searched_part
from rushlight_rag.ground.sources import Source
from rushlight_rag.index.words.stems import (
    ENGLISH_STOP_WORDS,
    LATIN_LANGUAGES,
    function_words,
    is_english,
    other_script,
)

_LANGUAGES_OF_SCRIPT: dict[str | None, Sequence[str]] = {
    None: LATIN_LANGUAGES, "ARABIC": ("ar", "fa"), "CYRILLIC": ("ru", "uk", "bg"), "DEVANAGARI": ("hi",),
    "GREEK": ("el",), "HANGUL": ("ko",), "HEBREW": ("he",), "THAI": ("th",),
}  # fmt: skip
# Such a request may have no other word than a file's name.
_ASKS_FOR_A_SUMMARY = {"de": ("fasse", "zusammen"), "es": ("resume", "resumen"), "fr": ("résume", "résumez")}
_KANA = re.compile("[\u3041-\u30fa]")
_CHINESE_ASKS = re.compile("[吗嗎呢么麼哪谁几]|多少")
_ASKS_FOR_ENGLISH = re.compile(
    r"\b(?:auf englisch|en anglais|en inglés|in inglese|em inglês|in het engels|po angielsku|по-английски|"
    r"на английском)\b|用英[文语語]|英語で|영어로",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]+")
_QUOTE_OR_FILE_NAME = re.compile(r'"[^"]*"|“[^”]*”|`[^`]*`|(?<![\w/-])[\w/-]+\.\w+', re.ASCII)
_SAMPLED_CHARACTERS = 2000
_FEWEST_WORDS = 2


def language_asked_in(question: str, sources: Sequence[Source]) -> str | None:
    """Its English name, or None for English. The sources settle it where the question's words fit several."""
    own = _QUOTE_OR_FILE_NAME.sub(" ", searched_part(question))
    shown = "\n".join(source.text for source in sources)[:_SAMPLED_CHARACTERS]
    script, words = other_script(own), _common_words(own)
    english = sum(word in ENGLISH_STOP_WORDS for word in words if len(word) > 1 or not script)
    if (script and english) or _ASKS_FOR_ENGLISH.search(own):
        return None
    if script == "CJK":
        is_japanese = _KANA.search(own) or (_KANA.search(shown) and not _CHINESE_ASKS.search(own))
        return LANGUAGE_NAMES["ja" if is_japanese else "zh"]
    languages = _LANGUAGES_OF_SCRIPT.get(script, ())
    if len(languages) <= 1:
        return LANGUAGE_NAMES[languages[0]] if languages else None
    counts = _counts(words, languages)
    if not script:
        counts = Counter({language: count for language, count in counts.items() if count > english})
        if not counts:
            return None
    of_sources = _clearly_first(_counts(_common_words(shown), languages))
    if of_sources and (script or of_sources in counts) and not is_english(shown):
        counts[of_sources] += 1
    # In another script, English is the one answer that is surely wrong.
    best = max(languages, key=counts.__getitem__) if script else _clearly_first(counts)
    return LANGUAGE_NAMES[best] if best else None


def _common_words(text: str) -> list[str]:
    """Names are left out, as "Der Spiegel" says nothing of the question around it."""
    words = _WORD.findall(text)
    return [word.lower() for at, word in enumerate(words) if word.islower() or not at]


def _counts(words: Sequence[str], languages: Sequence[str]) -> Counter[str]:
    return Counter(
        language
        for language in languages
        for word in words
        if word in function_words(language) or word in _ASKS_FOR_A_SUMMARY.get(language, ())
    )


def _clearly_first(counts: Counter[str]) -> str | None:
    (first, most), (_, next_most) = [*counts.most_common(2), ("", 0), ("", 0)][:2]
    return first if most >= _FEWEST_WORDS and most > next_most else None
