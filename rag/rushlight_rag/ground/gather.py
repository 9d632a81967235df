"""The passages that bear on a question. A search always finds something, which may not."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rushlight_rag.ground.match.absent import is_absent, refusal_for
from rushlight_rag.ground.match.holders import is_held
from rushlight_rag.ground.match.numbered import Numbered
from rushlight_rag.ground.match.reading import Reading
from rushlight_rag.ground.match.spelling import Spelling
from rushlight_rag.ground.match.subjects import Subject, subjects
from rushlight_rag.ground.match.unmarked import unmarked_names
from rushlight_rag.ground.match.unread import mention, pointers
from rushlight_rag.ground.match.verdict import Match
from rushlight_rag.ground.overlap import Keywords
from rushlight_rag.ground.question import Question, searched_part, wants_overview
from rushlight_rag.ground.reach import Reach
from rushlight_rag.ground.shown import Limits, Shown
from rushlight_rag.ground.sources import Source
from rushlight_rag.index.names import may_name_a_file, named_files
from rushlight_rag.index.terms import terms
from rushlight_rag.index.words.stems import ENGLISH, language_of
from rushlight_rag.index.words.tokens import normalise
from rushlight_rag.passage import Passage, file_of
from rushlight_rag.shelf import ShelvedFile

# A longer message holds a pasted text, whose names need not all be known.
_LONGEST_QUESTION = 400
_MOST_NAMES_LOOKED_UP = 6


@dataclass(frozen=True)
class Evidence:
    question: Question
    passages: Sequence[Passage] = ()
    """Empty when nothing matches, or nothing was searched."""
    failure: str | None = None
    """Why the store could not be searched."""
    refusal: str | None = None
    """Why there are no sources, said after the usual no-match answer."""
    file_ids: frozenset[str] = frozenset()
    """The files that the question names, to which any further search keeps."""
    wants_each_file: bool = False
    """Whether it names them one by one, as to compare them."""
    show: Callable[[Limits], Shown] | None = None
    """Takes the place of choosing the sentences that match. It may be called again with a smaller budget."""
    admission: Callable[[Sequence[Source]], str] | None = None
    """What the answer must say of the sources that were chosen, if they are too few for the question."""
    keywords: Keywords | None = None
    """In place of the usual ones: these know the passages' language, and the question's typos."""
    least_logit: float = -math.inf
    """If the cross-encoder gives no line as much, the passages do not match after all."""
    spelling: Spelling | None = None
    """How the cross-encoder is to be given the question."""
    numbered: Sequence[Numbered] = ()
    """The question's names that have a number."""


@dataclass(frozen=True)
class _Found:
    passages: Sequence[Passage]
    name_spans: Sequence[tuple[int, int]] = ()
    """Where the question names files. If it does, the passages are theirs."""
    files: Sequence[ShelvedFile] = ()

    @property
    def named_ids(self) -> frozenset[str]:
        held = map(file_of, self.passages) if self.name_spans else ()
        return frozenset([*held, *(file.id for file in self.files)])

    @property
    def are_named_one_by_one(self) -> bool:
        return 1 < len(set(map(file_of, self.passages))) <= len(set(self.name_spans))


def find_evidence(question: Question, reach: Reach) -> Evidence:
    text = normalise(searched_part(question.text))
    found = _search(text, question.query, reach)
    reading = Reading(question.query, found.passages)
    pointed = pointers(reach.shelf.unread(), reading) if reach.shelf and not found.name_spans else []
    excuse = mention([*found.files, *(pointer.file for pointer in pointed)])
    if not found.passages or any(pointer.is_clear and pointer.is_only_there for pointer in pointed):
        return Evidence(question, refusal=excuse)

    follows_up = normalise(question.query) != text
    named = _named(text, reading, found)
    if not (named or found.name_spans):
        if follows_up:  # It is as unanswerable as the question that opened its subject.
            named = subjects(reading.question.partition("\n")[0], reading.language)
        elif reach.shelf:
            named = unmarked_names(reading, reach.shelf.is_rare)
    # In English the embedder can tell. Elsewhere words must, and a follow-up's query has many idle ones.
    is_placed = question.is_placed and language_of(question.query) != ENGLISH
    spelling = Spelling(reading, lambda word: reach.shelf is not None and reach.shelf.is_rare(word))
    match = Match(reading, named, reach, spelling, follows_up=follows_up)
    lines_are_judged = not wants_overview(text) and reach.judge_of(found.passages) is not None
    is_match = bool(found.name_spans) or is_placed or match.holds(lines_are_judged=lines_are_judged)
    absent = _absent(named, reading, found, reach) if is_match else []
    if absent and (len(text) <= _LONGEST_QUESTION or absent == named):
        return Evidence(question, refusal=f"{refusal_for(absent)} {excuse}".strip())
    if not is_match:
        return Evidence(question, refusal=excuse)

    note = mention([*found.files, *(pointer.file for pointer in pointed if pointer.is_clear)])
    return Evidence(
        question,
        found.passages,
        refusal=excuse,
        file_ids=found.named_ids,
        wants_each_file=found.are_named_one_by_one,
        admission=(lambda sources: note) if note else None,
        keywords=reading.keywords if reach.keywords is terms else None,
        least_logit=-math.inf if found.name_spans else match.least_logit(is_placed=question.is_placed),
        spelling=spelling,
        numbered=[name for subject in named if (name := subject.numbered)],
    )


def _search(text: str, query: str, reach: Reach) -> _Found:
    """Without a list of the files, only those that a search finds can be named."""
    passages = reach.search(query)
    among_them = named_files(text, passages)
    if reach.shelf and (among_them.explicit or may_name_a_file(text)):
        naming = named_files(text, reach.shelf.files())
        if naming.explicit:
            read = [file.id for file in naming.files if file.searchable]
            passages = reach.search(query, read) if read else ()
            # A long file must not crowd out another.
            if len(read) <= min(len(set(naming.spans)), reach.limit):
                left_out = [file for file in read if all(p.file_id != file for p in passages)]
                passages = [*passages, *(p for file in left_out for p in reach.search(query, [file])[:1])]
            return _Found(passages, naming.spans, naming.files)
    return _Found(among_them.files, among_them.spans) if among_them.explicit else _Found(passages)


def _named(text: str, reading: Reading, found: _Found) -> list[Subject]:
    """Other than the files."""
    return [
        subject
        for subject in subjects(text, reading.language)
        if not any(start < subject.end and subject.start < end for start, end in found.name_spans)
    ]


def _absent(named: Sequence[Subject], reading: Reading, found: _Found, reach: Reach) -> list[Subject]:
    """A name may be in another passage than the best ones, so the store is asked for it too."""
    if any(passage.similarity is None for passage in reading.passages):
        return []
    absent = [subject for subject in named if is_absent(subject, reading)]
    if reach.shelf is None or len(absent) > _MOST_NAMES_LOOKED_UP:
        return absent
    file_ids = {file.id for file in found.files}
    return [subject for subject in absent if not is_held(subject, reading.question, reach.shelf, file_ids)]
