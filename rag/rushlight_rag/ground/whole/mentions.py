"""Names every file that mentions something, each with its sentence."""

from collections.abc import Iterator, Sequence

from rushlight_rag.ground.computed import Statement
from rushlight_rag.ground.pieces import Piece
from rushlight_rag.ground.reach import Reach
from rushlight_rag.ground.whole.listing import MOST_NAMED, entry_for, one_line, plain, the_rest
from rushlight_rag.ground.whole.sought import Sought
from rushlight_rag.ground.wording import counted, words_of
from rushlight_rag.passage import Passage
from rushlight_rag.sentences import split_sentences
from rushlight_rag.shelf import Shelf, ShelvedFile


def mentions(sought: Sought, reach: Reach, shelf: Shelf) -> list[Statement]:
    """A topic, unlike a word, may also be found by its meaning."""
    topic, read = sought.topic, {file.id: file for file in sought.files if file.searchable}
    hits = {file_id: passage for file_id, passage in _hits(sought, shelf).items() if file_id in read}
    total = counted(len(read), "file")
    if sought.is_negated:
        others = [file for file in read.values() if file.id not in hits]
        verb = "does" if len(others) == 1 else "do"
        opening = f"{len(others)} of the {total} {verb} not mention “{topic}”{':' if others else '.'}"
        named = [entry_for(file) for file in others[:MOST_NAMED]]
        return [plain(opening), *named, *map(plain, [*the_rest(len(others)), *_unseen(sought.files)])]
    is_settled = (sought.is_literal and hits) or sought.unwanted
    near = {
        each.file_id: each
        for each in reversed([] if is_settled else reach.search(topic))
        if each.file_id in read and each.file_id not in hits and (each.similarity or 0) >= each.min_similarity
    }
    if not hits and not near and not sought.is_literal:
        return []
    verb = "mentions" if len(hits) <= 1 else "mention"
    opening = f"{len(hits) or 'None'} of the {total} {verb} “{topic}”{':' if hits else '.'}"
    first = [file_id for file_id in read if file_id in hits][:MOST_NAMED]
    close = [_entry(read[file_id], passage, topic, reach) for file_id, passage in reversed(near.items())]
    return [
        plain(opening),
        *(_entry(read[file_id], hits[file_id], topic, reach) for file_id in first),
        *map(plain, the_rest(len(hits))),
        *[plain("These come close to it in other words:")] * bool(close),
        *close,
        *map(plain, _unseen(sought.files)),
    ]


def _hits(sought: Sought, shelf: Shelf) -> dict[str, Passage]:
    def holding(part: str) -> dict[str, Passage]:
        found = shelf.holding(part)
        exact = (_with_phrase(part, each, shelf) for each in found) if part in sought.phrases else found
        return {each.file_id: each for each in exact if each}

    hits: dict[str, Passage] = {}
    for alternative in sought.alternatives:
        parts = sought.parts_of(alternative)
        # "Terms and conditions" is one thing where a file says just that. Two things may lie far apart.
        if (
            parts[1:]
            and not sought.says_both
            and any(_has(alternative, p) for p in shelf.holding(alternative))
        ):
            parts = [alternative]
        first, *others = map(holding, parts)
        hits |= {file_id: each for file_id, each in first.items() if all(file_id in o for o in others)}
    unwanted = {file_id for part in sought.unwanted for file_id in holding(part)}
    return {file_id: passage for file_id, passage in hits.items() if file_id not in unwanted}


def _with_phrase(phrase: str, passage: Passage, shelf: Shelf) -> Passage | None:
    """The index knows which words a passage has, but not their order."""
    candidates = [passage] if _has(phrase, passage) else shelf.passages(passage.file_id)
    return next((each for each in candidates if _has(phrase, each)), None)


def _has(phrase: str, passage: Passage) -> bool:
    def spelt(text: str) -> str:
        return f" {' '.join(words_of(text.replace('+', '#')))} "  # A plus would be no word.

    return spelt(phrase) in spelt(f"{passage.path or passage.title}\n{passage.heading}\n{passage.text}")


def _entry(file: ShelvedFile, passage: Passage, topic: str, reach: Reach) -> Statement:
    wanted = set(reach.keywords(topic))
    pieces = [Piece(passage, *span) for span in split_sentences(passage.text)] or [
        Piece.beside(passage, file.name)
    ]
    best = max(pieces, key=lambda piece: len(wanted.intersection(reach.keywords(piece.text))))
    return Statement([(f"- {one_line(file.name)}", best)], [best], is_in_source=False)


def _unseen(files: Sequence[ShelvedFile]) -> Iterator[str]:
    counts = {
        "still being indexed": sum(not file.searchable and not file.problem for file in files),
        "that could not be read": sum(not file.searchable and bool(file.problem) for file in files),
        "read only in part": sum(file.searchable and bool(file.gaps) for file in files),
    }
    if parts := [f"{counted(count, 'file')} {state}" for state, count in counts.items() if count]:
        yield f"\nIt may also be in {', or '.join(parts)}."
