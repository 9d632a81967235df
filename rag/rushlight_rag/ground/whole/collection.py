"""Answers "What documents are there?" and "Which files mention…?" from the index, with no model."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from rushlight_rag.ground.computed import Statement, computed
from rushlight_rag.ground.gather import Evidence
from rushlight_rag.ground.pieces import Piece
from rushlight_rag.ground.question import Question
from rushlight_rag.ground.reach import Reach
from rushlight_rag.ground.whole import cues
from rushlight_rag.ground.wording import Found, Wording, counted, singular, stems_of, words_of
from rushlight_rag.passage import Passage
from rushlight_rag.sentences import split_sentences
from rushlight_rag.shelf import Shelf, ShelvedFile

_MOST_NAMED = 100
_MOST_WORDS = 30
_ATTACHED = "Another program's collection is among the stores, and its files cannot be listed."


def about_the_files(question: Question, reach: Reach, shelf: Shelf) -> Evidence | None:
    wording = Wording(question.text)
    if len(wording.words) > _MOST_WORDS:
        return None
    kinds, found = wording.take_all(cues.KINDS), wording.take_all(cues.LISTING)
    roles = {each.role for each in found}
    if "asks" not in roles:
        return None
    nouns = sorted([*kinds, *(each for each in found if each.role == "files")], key=lambda each: each.start)
    verbs = wording.find(cues.MENTIONING)
    if not nouns and not any(verb.role == "word" for verb in verbs):
        return None
    suffixes = tuple(f".{suffix}" for kind in kinds[:1] if kind is nouns[0] for suffix in kind.role.split())
    files = [file for file in shelf.files() if file.name.lower().endswith(suffixes or "")]
    files.sort(key=lambda file: file.name.casefold())
    if nouns and (meant := _in_the_folder(wording, files)) is not None:
        statements = _listing(meant, shelf, only_unread="unread" in roles)
    else:
        statements = _mentions(wording, found, nouns, files, reach, shelf)
    return Evidence(question, show=partial(computed, statements, gap="\n")) if statements else None


def _in_the_folder(wording: Wording, files: Sequence[ShelvedFile]) -> list[ShelvedFile] | None:
    """None if the question has words that neither ask for a list nor name a folder."""
    known = {at for found in wording.find(cues.HOLDING) for at in range(found.start, found.end)}
    left = [at for at in wording.left() if at not in known]
    if not left:
        return list(files)
    wanted = {wording.words[at] for at in left}
    inside = [file for file in files if wanted <= set(words_of(file.path.rpartition("/")[0]))]
    return (
        inside
        if inside and {"in", "under", "inside", "folder", "im", "dans", "en"} & set(wording.words)
        else None
    )


def _listing(files: Sequence[ShelvedFile], shelf: Shelf, *, only_unread: bool) -> list[Statement]:
    if only_unread:
        files = [file for file in files if file.problem or file.gaps]
        opening = f"{counted(len(files), 'file')} could not be read, or only in part"
    else:
        opening = f"There {'is' if len(files) == 1 else 'are'} {counted(len(files), 'file')}"
    if not shelf.lists_all() and not files:
        return [Statement([(_ATTACHED, None)])]
    entries = []
    for file in files[:_MOST_NAMED]:
        blank = Passage("", file.title, file.url, file.id, attributes=file.attributes, path=file.path)
        name = Piece.beside(blank, f"{_one_line(file.name)}{_state(file)}")
        entries.append(Statement([(f"- {name.text}", name)], [name], is_in_source=False))
    closing = [*_the_rest(len(files)), *[_ATTACHED] * (not shelf.lists_all())]
    return [_plain(opening + (":" if files else ".")), *entries, *map(_plain, closing)]


def _state(file: ShelvedFile) -> str:
    if file.searchable:
        return f" (not read: {', '.join(gap.part for gap in file.gaps[:3])})" if file.gaps else ""
    return f" (not read. {file.problem})" if file.problem else " (still being indexed)"


def _mentions(
    wording: Wording,
    found: Sequence[Found],
    nouns: Sequence[Found],
    files: Sequence[ShelvedFile],
    reach: Reach,
    shelf: Shelf,
) -> list[Statement]:
    verbs = wording.take_all(cues.MENTIONING)
    little = {at for each in wording.find(cues.LITTLE) for at in range(each.start, each.end)}
    left = [at for at in wording.left() if at not in little]
    is_literal = any(verb.role == "word" for verb in verbs)
    if not verbs or not left or not shelf.lists_all():
        return []
    if nouns and nouns[0].start < verbs[0].start:
        # "Which documents must I include" asks what some text says.
        between = [at for at in left if nouns[0].end <= at < verbs[0].start]
        if between and not (is_literal and left[-1] < verbs[0].start):
            return []
        before = [at for at in left if at < nouns[0].start]
    else:
        is_where = wording.words[found[0].start] == "where" or bool(nouns)
        before = [] if is_where else [at for at in left if at < verbs[0].start]
        if not is_literal or not (is_where or before):
            return []
    wanted = {singular(wording.words[at]) for at in before}  # As in "which contracts mention".
    files = [file for file in files if wanted <= stems_of(file.name)]
    left = [at for at in left if at not in before]
    if not left or (wanted and not files):
        return []
    start, end = left[0], left[-1] + 1
    while (
        any(each.start == end for each in [*found, *nouns]) and start > verbs[0].start
    ):  # "The tax documents".
        end += 1
    return _holding(wording.written(start, end), files, reach, shelf, is_literal=is_literal)


def _holding(
    topic: str, files: Sequence[ShelvedFile], reach: Reach, shelf: Shelf, *, is_literal: bool
) -> list[Statement]:
    """A topic, unlike a word, may also be found by its meaning."""
    read = {file.id: file for file in files if file.searchable}
    alternatives = re.split(r",? (?:or|oder|ou) ", topic)
    hits = {p.file_id: p for each in alternatives for p in shelf.holding(each) if p.file_id in read}
    near = {
        each.file_id: each
        for each in reversed([] if is_literal and hits else reach.search(topic))
        if each.file_id in read and each.file_id not in hits and (each.similarity or 0) >= each.min_similarity
    }
    if not hits and not near and not is_literal:
        return []
    total, verb = counted(len(read), "file"), "mentions" if len(hits) <= 1 else "mention"
    opening = f"{len(hits) or 'None'} of the {total} {verb} “{topic}”{':' if hits else '.'}"
    named = [_entry(read[file_id], hits[file_id], topic, reach) for file_id in read if file_id in hits][
        :_MOST_NAMED
    ]
    close = [_entry(read[file_id], passage, topic, reach) for file_id, passage in reversed(near.items())]
    return [
        _plain(opening),
        *named,
        *map(_plain, _the_rest(len(hits))),
        *[_plain("These come close to it in other words:")] * bool(close),
        *close,
        *map(_plain, _unseen(files)),
    ]


def _entry(file: ShelvedFile, passage: Passage, topic: str, reach: Reach) -> Statement:
    wanted = set(reach.keywords(topic))
    pieces = [Piece(passage, *span) for span in split_sentences(passage.text)] or [
        Piece.beside(passage, file.name)
    ]
    best = max(pieces, key=lambda piece: len(wanted.intersection(reach.keywords(piece.text))))
    return Statement([(f"- {_one_line(file.name)}", best)], [best], is_in_source=False)


def _unseen(files: Sequence[ShelvedFile]) -> Iterator[str]:
    counts = {
        "still being indexed": sum(not file.searchable and not file.problem for file in files),
        "that could not be read": sum(not file.searchable and bool(file.problem) for file in files),
        "read only in part": sum(file.searchable and bool(file.gaps) for file in files),
    }
    if parts := [f"{counted(count, 'file')} {state}" for state, count in counts.items() if count]:
        yield f"\nIt may also be in {', or '.join(parts)}."


def _the_rest(count: int) -> list[str]:
    rest = count - _MOST_NAMED
    return [f"\nOnly the first {_MOST_NAMED} are named, and {rest:,} are not."] if rest > 0 else []


def _plain(text: str) -> Statement:
    return Statement([(text, None)])


def _one_line(name: str) -> str:
    return " ".join(name.encode(errors="replace").decode().split())
