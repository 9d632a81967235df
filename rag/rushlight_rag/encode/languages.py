"""Which language a file is in, and whether a store's embedder can read its files. Pure."""

import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

_SAMPLED_CHUNKS = 9
_FEWEST_BYTES = 30
_FEWEST_LATIN_LETTERS = 60
_LEAST_SHARE_OF_PROSE = 0.2
_FEWEST_WORDS = 5
# A stray file or two in a large store is not worth a slower embedder.
_LEAST_SHARE_OF_FILES = 0.02
_BREAK = re.compile(r"\n|\t| \| ")
_PLAIN_WORD = re.compile(r"\W{0,2}[^\W\d_]+(?:[-'\N{RIGHT SINGLE QUOTATION MARK}][^\W\d_]+)*[^\w(]{0,2}")
_NOT_LATIN = re.compile(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]")
_COMMON_ENGLISH = {
    "the", "of", "and", "that", "with", "this", "from", "are", "were", "what", "which", "how", "when",
    "who", "did", "does", "be", "been", "by", "it", "not", "you",
}  # fmt: skip
_ENGLISH_SHARE = 0.06
_DETECTED_SCRIPTS = ("ARABIC", "CJK", "CYRILLIC", "GREEK", "HANGUL", "HEBREW", "HIRAGANA", "KATAKANA", "THAI")
_LANGUAGE_OF_SCRIPT = {
    "ARMENIAN": "hy",
    "DEVANAGARI": "hi",
    "GEORGIAN": "ka",
    "GUJARATI": "gu",
    "MYANMAR": "my",
}
LANGUAGE_NAMES = {
    "ar": "Arabic", "bg": "Bulgarian", "ca": "Catalan", "cs": "Czech", "da": "Danish", "de": "German",
    "el": "Greek", "en": "English", "es": "Spanish", "fa": "Persian", "fi": "Finnish", "fr": "French",
    "he": "Hebrew", "hi": "Hindi", "hr": "Croatian", "hu": "Hungarian", "id": "Indonesian", "it": "Italian",
    "ja": "Japanese", "ko": "Korean", "nl": "Dutch", "no": "Norwegian", "pl": "Polish", "pt": "Portuguese",
    "ro": "Romanian", "ru": "Russian", "sk": "Slovak", "sr": "Serbian", "sv": "Swedish", "th": "Thai",
    "tr": "Turkish", "uk": "Ukrainian", "vi": "Vietnamese", "zh": "Chinese",
}  # fmt: skip


@dataclass(frozen=True)
class LanguageNotice:
    """`files` counts those that `embedder` cannot read, by language. `better` reads the most of the store."""

    embedder: str
    files: Mapping[str, int]
    better: str | None

    def message(self, store: str) -> str:
        count = sum(self.files.values())
        languages = ", ".join(
            dict.fromkeys(LANGUAGE_NAMES.get(code, "another language") for code in self.files)
        )
        finding = (
            f"{count} {'file is' if count == 1 else 'files are'} in {languages}, which {self.embedder} "
            "cannot read, so search finds little there but exact words."
        )
        command = f"rushlight ingest --store {shlex.quote(store)} --embedder {self.better or 'MODEL'}"
        lead = "Move the store" if self.better else "No preset reads more of them. To move the store"
        return f"{finding} {lead} to an embedder that can: {command}"


def language_of(chunk_texts: Sequence[str]) -> str | None:
    """The ISO 639-1 code for a file's sentences. None for code, figures, names or a few words."""
    step = max(len(chunk_texts) // _SAMPLED_CHUNKS, 1)
    sample = chunk_texts[::step][:_SAMPLED_CHUNKS]
    prose = " ".join(line for text in sample for line in _BREAK.split(text) if _is_prose(line))
    if not prose or len(prose) < _LEAST_SHARE_OF_PROSE * sum(map(len, sample)):
        return None
    script, letters = _commonest_script(prose)
    if script == "LATIN":
        words = prose.lower().split()
        # This also spares an English store the detector's 30 MB.
        if sum(word in _COMMON_ENGLISH for word in words) >= _ENGLISH_SHARE * len(words):
            return "en"
        return _detect(prose) if letters >= _FEWEST_LATIN_LETTERS else None
    return _detect(prose) if script in _DETECTED_SCRIPTS else _LANGUAGE_OF_SCRIPT.get(script, "und")


def unread_files(files: Mapping[str | None, int], known: Collection[str]) -> dict[str, int]:
    """Of a store's files by language, those not in a `known` one, the commonest first, if they matter."""
    least = _LEAST_SHARE_OF_FILES * sum(files.values())
    counts = Counter(files).most_common()
    return {code: count for code, count in counts if code and known and code not in known and count >= least}


def _commonest_script(prose: str) -> tuple[str, int]:
    scripts: Counter[str] = Counter()
    for letter, count in Counter(filter(str.isalpha, prose)).items():
        scripts[unicodedata.name(letter, "").partition(" ")[0]] += count
    scripts["CJK"] *= 3  # One of them says as much as several letters.
    return scripts.most_common(1)[0]


def _detect(prose: str) -> str | None:
    from chardet import detect

    return detect(prose.encode(errors="replace"))["language"]


def _is_prose(line: str) -> bool:
    """A cell or a line that reads as a sentence does."""
    if 2 * len(_NOT_LATIN.findall(line)) > len(line) - line.count(" "):
        return len(line.encode(errors="replace")) >= _FEWEST_BYTES
    words = line.split()
    plain = [word for word in words if _PLAIN_WORD.fullmatch(word)]
    in_lower_case = sum(word.islower() for word in plain)
    return len(plain) >= max(_FEWEST_WORDS, 0.75 * len(words)) and 3 * in_lower_case >= len(words)
