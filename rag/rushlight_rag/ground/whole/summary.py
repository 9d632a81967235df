"""Works out what a summary is asked of, and shows the model all of that or a digest of it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise

from rushlight_rag.ground.computed import computed
from rushlight_rag.ground.conversation import Conversation
from rushlight_rag.ground.gather import Evidence
from rushlight_rag.ground.language import language_asked_in
from rushlight_rag.ground.overlap import Keywords
from rushlight_rag.ground.pieces import Piece, most_that_fit
from rushlight_rag.ground.question import Question
from rushlight_rag.ground.reach import Reach
from rushlight_rag.ground.shown import Limits, Shown
from rushlight_rag.ground.sources import Source
from rushlight_rag.ground.tables.profile import profile
from rushlight_rag.ground.whole import cues
from rushlight_rag.ground.whole.digest import Digest, Line, as_sources, lines_of, shares
from rushlight_rag.ground.whole.listing import listed_in
from rushlight_rag.ground.wording import Wording, counted, singular, stems_of, words_of
from rushlight_rag.index.names import Naming, named_files
from rushlight_rag.index.words.tokens import normalise
from rushlight_rag.shelf import Shelf, ShelvedFile

_IN_A_PARAGRAPH = "Write a summary of the text in one paragraph. "
_IN_ORDER = "Go through its parts in order, from the first to the last."
_FOR_ITS_NAME = "the text"
_GIVES_A_FORM = re.compile(r"sentence|paragraph|bullet|point|word|line|list", re.IGNORECASE)
_JOINS_NAMES = re.compile(
    r"[,;&+、和与及]|\b(?:and|or|with|plus|then|as well as|und|et|y|и)\b", re.IGNORECASE
)
_MOST_FILES = 24
_MOST_WORDS = 60
_LONGEST_BARE_REQUEST = 200
_MOST_WEIGHED = 2000
_FEWEST_TOKENS_A_LINE = 3
_MOST_CHARACTERS_A_TOKEN = 12
_PAGES = re.compile(
    r"\b(?:pages?|slides?|seiten?) (\d{1,5})(?: ?(?:-|–|to|and|bis) ?(\d{1,5}))?\b", re.IGNORECASE
)
_LENGTH = re.compile(r"\b\d+ (?=words|sentences?|bullet|points|lines|paragraphs?)", re.IGNORECASE)


@dataclass(frozen=True)
class _Subject:
    texts: Sequence[Sequence[Line]]
    """The lines of each file."""
    name: str
    keywords: Keywords
    caveat: str = ""
    files: int = 0
    """How many were asked for."""

    @cached_property
    def digests(self) -> list[Digest]:
        return [Digest(lines, self.keywords, _MOST_WEIGHED // len(self.texts)) for lines in self.texts]


def summary(question: Question, earlier: str, reach: Reach) -> Evidence | None:
    """`earlier` is the user's message before this one."""
    request, excepted = _parted(question.text)
    wording = Wording(_LENGTH.sub("", _PAGES.sub("file", request)))
    roles = (
        {found.role for found in wording.take_all(cues.SUMMARY)}
        if len(wording.words) <= _MOST_WORDS
        else set()
    )
    if not roles:
        return None
    fillers = wording.take_all(cues.SUMMARY_FILLERS)
    nouns = {found.role for found in fillers} - {"little"}
    topic = {singular(wording.words[at]) for at in wording.left()}
    shelf = reach.shelf
    if not shelf or not shelf.lists_all():
        return (
            _of_what_a_search_gives(question, reach) if not topic and (nouns or "summary" in roles) else None
        )
    files = sorted(shelf.files(), key=lambda file: file.name.casefold())
    if excepted:
        if not (left_out := _left_out(excepted, files)):
            return None
        files, question = [file for file in files if file not in left_out], replace(question, text=request)
    naming = named_files(question.text, files)
    is_plain = "summary" in roles or bool(nouns) or naming.explicit
    kinds = {wording.words[found.start] for found in fillers if found.role == "file"}
    named = _each_once(naming, question.text) or _called(topic, kinds, files)
    topic -= {singular(word) for file in named for word in words_of(file.name)}
    if topic and not naming.explicit:
        topic -= {word for file in named for word in _describing(file, question.text, shelf)}
    if not is_plain or (topic and "summary" not in roles and not ("file" in nouns and not naming.explicit)):
        return None
    if not named and (topic or "files" not in nouns):
        named = _meant(topic, files, earlier, question, reach)
    if topic and not named:
        return None
    if (
        naming.explicit and len(naming.spans) == 1
    ):  # A small model that is given a file's name answers with it.
        text, (start, end) = normalise(question.text), naming.spans[0]
        question = (
            replace(question, text=f"{text[:start]}{_FOR_ITS_NAME}{text[end:]}")
            if len(named) == 1
            else question
        )
    return _of_files(question, named or files, topic if "summary" in roles or named else set(), reach, shelf)


def summary_of_the_listed(conversation: Conversation, reach: Reach) -> Evidence | None:
    """For "Summarise them", when the last answer was a list of files."""
    if reach.shelf is None or len(conversation) < 2 or conversation[-2].role != "assistant":
        return None
    request = conversation[-1].text
    if not (asks_only_for_a_summary(request) and Wording(request).find(cues.THE_LISTED)):
        return None
    files = sorted(listed_in(conversation[-2].text, reach.shelf), key=lambda file: file.name.casefold())
    question = Question(request, "passages", request, is_about_a_whole=True)
    return _of_files(question, files, set(), reach, reach.shelf)


def asks_only_for_a_summary(request: str) -> bool:
    """As "What does it say?" does, which names neither a file nor a topic."""
    if len(request) > _LONGEST_BARE_REQUEST:
        return False
    wording = Wording(_LENGTH.sub("", request))
    is_asked = bool(wording.take_all(cues.SUMMARY))
    for idle in (cues.THE_LISTED, cues.SUMMARY_FILLERS):
        wording.take_all(idle)
    return is_asked and not wording.left()


def _parted(text: str) -> tuple[str, str]:
    """What is asked, and what follows an "except"."""
    wording = Wording(text)
    for found in wording.find(cues.EXCEPT):
        before, after = wording.spans[found.start][0], wording.spans[found.end - 1][1]
        return wording.text[:before].rstrip(" ,"), wording.text[after:]
    return text, ""


def _left_out(excepted: str, files: Sequence[ShelvedFile]) -> Sequence[ShelvedFile]:
    wording = Wording(excepted)
    wording.take_all(cues.SUMMARY_FILLERS)
    words = {singular(wording.words[at]) for at in wording.left()}
    return named_files(excepted, files).files or [f for f in files if words and words <= stems_of(f.name)]


def _each_once(naming: Naming[ShelvedFile], request: str) -> list[ShelvedFile]:
    """Names with no "and" between them describe one thing: "the Acme travel policy" is not also acme.csv."""
    if naming.explicit or len(naming.spans) < 2:
        return list(naming.files)
    text = normalise(request)
    ends = [a[1] for a, b in pairwise(naming.spans) if _JOINS_NAMES.search(text, a[1], b[0])]
    kept: list[ShelvedFile] = []
    for start, end in pairwise([0, *ends, len(text)]):
        words, files = stems_of(text[start:end]), named_files(text[start:end], naming.files).files
        # Of two that fit as well, the later name is the noun, and the earlier only describes it.
        fits = [(len(words & stems_of(f.name)), named_files(text[start:end], [f]).spans[-1]) for f in files]
        kept += [file for file, fit in zip(files, fits, strict=True) if fit == max(fits)]
    return [file for file in naming.files if file in kept]


def _describing(file: ShelvedFile, request: str, shelf: Shelf) -> set[str]:
    """The word before its name, if its text opens with that: Acme is no part of "the Acme travel policy"."""
    text, spans = normalise(request), named_files(request, [file]).spans
    before = {singular(word) for start, _ in spans for word in words_of(text[:start])[-1:]}
    opening = shelf.passages(file.id)[:1] if before else []
    return {word for passage in opening for word in before & stems_of(passage.text)}


def _called(topic: set[str], kinds: set[str], files: Sequence[ShelvedFile]) -> list[ShelvedFile]:
    """The one file with these words in its name, as "the paper" is paper-final.pdf."""
    for words in filter(None, (topic | kinds, topic)):
        if len(found := [file for file in files if words <= stems_of(file.name)]) == 1:
            return found
    return []


def _meant(
    topic: set[str], files: Sequence[ShelvedFile], earlier: str, question: Question, reach: Reach
) -> list[ShelvedFile]:
    """The file whose heading has the topic; or with none, the one that the talk was about."""
    if topic:
        found = [
            p for p in reach.search(question.text) if topic <= stems_of(f"{p.path} {p.title} {p.heading}")
        ]
    elif earlier and (named := list(named_files(earlier, files).files)):
        return named
    else:
        found = [p for p in (reach.search(earlier) if earlier else ()) if p.score >= 0.5]
    return [file for file in files if found and file.id == found[0].file_id]


def _of_files(
    question: Question, files: Sequence[ShelvedFile], topic: set[str], reach: Reach, shelf: Shelf
) -> Evidence | None:
    readable = [file for file in files if file.searchable]
    step = max(len(readable) / _MOST_FILES, 1)
    texts = [shelf.passages(readable[int(at * step)].id) for at in range(min(len(readable), _MOST_FILES))]
    name = readable[0].name if len(readable) == 1 else f"the {len(readable):,} files"
    if len(readable) == 1:
        topic = topic - stems_of(name)
    if topic:
        texts, name = (
            [[p for p in each if topic <= stems_of(p.heading)] for each in texts],
            f"that part of {name}",
        )
    if pages := _PAGES.search(question.text):
        wanted = range(int(pages[1]), int(pages[2] or pages[1]) + 1)
        texts, name = [[p for p in each if p.page in wanted] for each in texts], f"{pages[0]} of {name}"
    if not (texts := [each for each in texts if each]):
        return None
    unread = [f"{gap.part} of {file.name}" for file in readable for gap in file.gaps]
    unread += [file.name for file in files if not file.searchable]
    more = f", and {len(unread) - 3:,} more" if len(unread) > 3 else ""
    caveat = f"Not read, and so not covered: {', '.join(unread[:3])}{more}." if unread else ""
    if len(readable) == 1 and (statements := profile(texts[0], name, caveat)):
        return Evidence(question, show=partial(computed, statements))
    count = len(texts) if topic or pages else len(readable)
    subject = _Subject(list(map(lines_of, texts)), name, reach.keywords, caveat, count)
    return Evidence(question, show=partial(_show, subject, question.text))


def _of_what_a_search_gives(question: Question, reach: Reach) -> Evidence:
    """The scores of such a search mean nothing."""
    found = sorted(reach.search(question.text), key=lambda passage: passage.position)
    texts = [lines_of([replace(passage, score=1.0)]) for passage in found if passage.text.strip()]
    caveat = f"Only {counted(len(texts), 'passage')} could be fetched, and the documents may hold more."
    subject = _Subject(texts, "the passages", reach.keywords, caveat if len(found) >= reach.limit else "")
    return Evidence(question, show=partial(_show, subject, question.text) if texts else None)


def _show(subject: _Subject, request: str, limits: Limits) -> Shown:
    def sources_of(texts: Sequence[Sequence[Line]]) -> list[Source]:
        sources: list[Source] = []
        for lines in texts:
            sources += as_sources(lines, len(sources) + 1, limits.characters_per_source)
        return sources

    def digest(count: int) -> list[Source]:
        texts, digests = subject.texts, subject.digests
        counts = shares(max(count, len(texts)), [math.sqrt(len(lines)) for lines in texts])
        kept = range(len(texts)) if count >= len(texts) else [at * len(texts) // count for at in range(count)]
        return sources_of([digests[at].pick(counts[at]) for at in kept])

    lines = [line.piece for each in subject.texts for line in each]
    is_short = sum(piece.end - piece.start for piece in lines) <= limits.tokens * _MOST_CHARACTERS_A_TOKEN
    if not (is_short and limits.admit(sources := sources_of(subject.texts))):
        sources = most_that_fit(digest, min(len(lines), limits.tokens // _FEWEST_TOKENS_A_LINE) or 1, limits)
    notes = [_how_much(subject, sources, lines), subject.caveat]
    instructions = _IN_ORDER if _GIVES_A_FORM.search(request) else _IN_A_PARAGRAPH + _IN_ORDER
    if language := language_asked_in(request.replace(_FOR_ITS_NAME, " "), sources):
        instructions += f" Answer in {language}."
    return Shown(sources, instructions=instructions, note=" ".join(filter(None, notes)))


def _how_much(subject: _Subject, sources: Sequence[Source], pieces: Sequence[Piece]) -> str:
    quotes = {quote for source in sources for quote in source.quotes}
    seen = sum(piece.text in quotes for piece in pieces)
    files = len({source.passage.file_id for source in sources})
    if files < subject.files:
        return f"This summary draws on only {files} of {subject.name}. Name a file to have all of it covered."
    if seen == len(pieces):
        return ""
    spread = f", picked from {'its start to its end' if files == 1 else 'all of them'}" if seen > 2 else ""
    return (
        f"This summary rests on only a part of {subject.name}: {seen:,} of {len(pieces):,} sentences{spread}."
    )
