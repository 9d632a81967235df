"""Which files a question names, by their own names or their folders', however it spells them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

from rushlight_rag.index.words.dates import find_dates
from rushlight_rag.index.words.slips import typos
from rushlight_rag.index.words.stems import ENGLISH_STOP_WORDS
from rushlight_rag.index.words.tokens import fold, is_unspaced, normalise, runs, squeeze

_MOST_WORDS = 24
_SHORTEST_BEGINNING = 4
_MOST_GUESSED_NAMES = 4
_EXTENSION = re.compile(r"(.+?)(?:\.([a-z][a-z\d]{0,7})(?:\.gz)?)?", re.IGNORECASE | re.DOTALL)
_JOINED_BEFORE = re.compile(r"[^\W_][-_.]$")
_JOINED_AFTER = re.compile(r"[-_.][^\W_]")
_FILE = (
    r"(?:file|document|doc|spreadsheet|datei|dokument|fichier|archivo|fichero|arquivo|documento|bestand|"
    r"plik\w*|dosya\w*|файл\w*|документ\w*|文件(?!夹)|文档|ファイル|파일)"
)
_FOLDER = (
    r"(?:(?:sub)?folder|directory|ordner|verzeichnis|dossier|répertoire|carpeta|pasta|cartella|папк\w+|"
    r"文件夹|目录|フォルダ|폴더)"
)
_BY = r"(?:according to|laut|selon|según)"
_QUOTE = r"[\s\"'`«»“”„‘’「」《》]*"
_CUE_REACH = 32
_CUSTOMARY_NAME = re.compile(r"(?:Make|Docker|Gem|Proc)file|(?i:readme)|CHANGELOG|COPYING|LICEN[CS]E|NEWS")


def _cues(noun: str, before: str, after: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    return (
        re.compile(rf"(?:(?<![a-z]){noun}(?: called| named|:)?|{before}){_QUOTE}$", re.IGNORECASE),
        re.compile(rf"{_QUOTE}-?{noun}(?![a-z])|{after}", re.IGNORECASE),
    )


_FILE_CUES = _cues(_FILE, rf"\b{_BY}(?: the| dem| der)?", rf"{_QUOTE}says?\b")
_FOLDER_CUES = _cues(_FOLDER, r"(?<!\S)[/\\]", r"[/\\](?!\w)")
_SIGN_OF_A_NAME = re.compile(
    rf"\w\.[a-z]\w|[_/\\]|(?<![a-z])(?:{_FILE}|{_FOLDER}|{_BY}|says?|csv|docx|html|md|pdf|pptx|txt|xlsx?)(?![a-z])",
    re.IGNORECASE,
)


class Named(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def path(self) -> str: ...


File = TypeVar("File", bound=Named)


@dataclass(frozen=True)
class Naming(Generic[File]):
    files: Sequence[File] = ()
    explicit: bool = False
    """As in `report.md` or "the Tax folder". If not, the question only has the name's words in it."""
    spans: Sequence[tuple[int, int]] = ()
    """Where the names are in the normalised question."""


class _Mention(NamedTuple):
    start: int
    end: int
    explicit: bool
    is_folder: bool


def named_files(question: str, files: Sequence[File]) -> Naming[File]:
    """Of two names that overlap, the longer counts. Of namesakes, those whose folders are mentioned too."""
    asked = _Question(normalise(question))
    mentioned: dict[_Mention, list[File]] = defaultdict(list)
    in_folder: dict[str, list[File]] = defaultdict(list)
    for file in files:
        folder, _, name = file.path.rpartition("/")
        in_folder[folder].append(file)
        for mention in {each for name in {name, file.title} if name for each in asked.of_file(name)}:
            mentioned[mention].append(file)
    for folder, inside in in_folder.items():
        for mention in set(asked.of_folder(folder.split("/"))):
            mentioned[mention] += inside
    if not any(mention.explicit and not mention.is_folder for mention in mentioned):
        for file in files:
            for mention in asked.of_misspelt_file(file.path.rpartition("/")[2] or file.title):
                mentioned[mention].append(file)

    longest = [each for each in mentioned if not any(_is_inside(each, other) for other in mentioned)]
    rank = max(((each.explicit, not each.is_folder) for each in longest), default=(False, False))
    best = [each for each in longest if (each.explicit, not each.is_folder) == rank]
    found = {id(file): file for each in best for file in asked.in_mentioned_folders(mentioned[each])}
    spans = sorted((each.start, each.end) for each in longest if each in best or each.explicit)
    return Naming(list(found.values()), rank[0], spans)


def may_name_a_file(question: str) -> bool:
    """A quick look, to spare most questions a listing of every file."""
    return bool(_SIGN_OF_A_NAME.search(question) or _CUSTOMARY_NAME.search(question))


def split_name(name: str) -> tuple[str, str]:
    """Without its extension; and that, if it has one."""
    parts = _EXTENSION.fullmatch(name)
    return (parts[1], (parts[2] or "").lower()) if parts else ("", "")


def _is_inside(inner: _Mention, outer: _Mention) -> bool:
    is_shorter = inner.end - inner.start < outer.end - outer.start
    return (
        is_shorter
        and outer.start <= inner.start
        and inner.end <= outer.end
        and outer.explicit >= inner.explicit
    )


class _Question:
    def __init__(self, text: str) -> None:
        self._text = text
        words = [
            (fold(text[start:end]), start, end)
            for run in runs(text)
            for start, end in (
                [(at, at + 1) for at in range(*run.span())] if is_unspaced(run) else [run.span()]
            )
        ]
        self._words = {word for word, _, _ in words}
        self._spans: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for first, (_, start, _) in enumerate(words):
            spelt = ""
            for word, _, end in words[first : first + _MOST_WORDS]:
                self._spans[spelt := spelt + word].append((start, end))
        self._dates = {
            reading: (date.start, date.end) for date in find_dates(text) for reading in date.readings
        }
        self._guesses = [
            (squeeze(found[1]), found[2].lower(), set(typos(squeeze(found[0]))), found.span())
            for found in list(re.finditer(r"(?<![\w.-])([^\W_][\w.-]{2,63})\.([a-zA-Z]\w{1,7})\b", text))[
                :_MOST_GUESSED_NAMES
            ]
        ]

    def of_file(self, name: str) -> Iterator[_Mention]:
        stem, extension = split_name(name)
        key = squeeze(stem)
        for start, end in self._whole(key + extension) if extension else ():
            if f".{extension}" in self._text[start:end].lower() or extension not in ENGLISH_STOP_WORDS:
                yield _Mention(start, end, explicit=True, is_folder=False)
        spans = list(self._whole(key))
        if self._dates and len(dates := find_dates(stem)) == 1 and dates[0].end - dates[0].start == len(stem):
            spans += [self._dates[reading] for reading in dates[0].readings & self._dates.keys()]
        for start, end in spans:
            written = self._text[start:end]
            is_verbatim = (written == stem and "_" in stem) or bool(_CUSTOMARY_NAME.fullmatch(written))
            if (
                explicit := is_verbatim or self._is_cued(start, end, _FILE_CUES)
            ) or written not in ENGLISH_STOP_WORDS:
                yield _Mention(start, end, explicit and written not in ENGLISH_STOP_WORDS, is_folder=False)

    def of_misspelt_file(self, name: str) -> Iterator[_Mention]:
        """A typo, or the beginning of a name, but only before an extension. Figures are never guessed at."""
        for begun, asked_extension, near, span in self._guesses:
            stem, extension = split_name(name)
            key = squeeze(stem)
            begins = len(begun) >= _SHORTEST_BEGINNING and key.startswith(begun) and not begun[-1].isdigit()
            is_near = key + extension in near and re.findall(r"\d", key) == re.findall(r"\d", begun)
            if is_near or (begins and extension == asked_extension):
                yield _Mention(*span, explicit=True, is_folder=False)

    def of_folder(self, names: Sequence[str]) -> Iterator[_Mention]:
        keys = [squeeze(name) for name in names]
        for first in range(len(keys)):
            for after in range(first + 1, min(first + _MOST_WORDS, len(keys)) + 1):
                for start, end in self._whole("".join(keys[first:after])):
                    is_path = any(slash in self._text[start:end] for slash in "/\\")
                    if self._text[start:end] not in ENGLISH_STOP_WORDS:
                        yield _Mention(
                            start, end, is_path or self._is_cued(start, end, _FOLDER_CUES), is_folder=True
                        )

    def in_mentioned_folders(self, files: Sequence[File]) -> list[File]:
        folders = [file.path.rpartition("/")[0] for file in files]
        counts = {
            folder: len(self._words & {run[0] for run in runs(fold(folder))} - ENGLISH_STOP_WORDS)
            + sum(squeeze(name) in self._spans for name in folder.split("/"))
            for folder in set(folders)
        }
        most = max(counts.values())
        return [file for file, folder in zip(files, folders, strict=True) if counts[folder] == most]

    def _whole(self, key: str) -> Iterator[tuple[int, int]]:
        """Not as a part of a longer name, as `report` is of `report-old.md`."""
        for start, end in self._spans.get(key, ()):
            is_part = _JOINED_BEFORE.search(self._text[max(start - 2, 0) : start]) or _JOINED_AFTER.match(
                self._text, end
            )
            if not is_part or self._text[end:].lower().startswith((".gz", "-datei", "-ordner")):
                yield start, end

    def _is_cued(self, start: int, end: int, cues: tuple[re.Pattern[str], re.Pattern[str]]) -> bool:
        before, after = cues
        return bool(
            before.search(self._text[max(start - _CUE_REACH, 0) : start]) or after.match(self._text, end)
        )
