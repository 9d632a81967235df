"""Which files are worth reading through for a question. That takes time, so most questions get none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rushlight_rag.ground.reach import Reach
from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.grids import is_a_sheet, may_hold_a_table
from rushlight_rag.ground.wording import Wording, singular, stems_of
from rushlight_rag.index.names import named_files
from rushlight_rag.passage import Passage
from rushlight_rag.shelf import ShelvedFile

_MOST_FILES = 4
_GENERAL = frozenset().union(cues.ROW_NOUNS, cues.PEOPLE, *(hints for _, hints in cues.MEANINGS.values()))


@dataclass(frozen=True)
class Finding:
    file_ids: Sequence[str]
    passages: Sequence[Passage]
    """The topic's, and then all that the searches gave, best first."""
    is_named: bool


def calculates(text: str) -> bool:
    wording = Wording(text)
    roles = {found.role for found in wording.find(cues.OPERATIONS)}
    return bool(roles & {*cues.CALCULATIONS, "much"}) or compares(wording)


def compares(wording: Wording) -> bool:
    ends = (found.end for found in wording.find(cues.COMPARISONS) if found.role != "between")
    followed = any(word[0].isdigit() for end in ends for word in wording.words[end : end + 2])
    return followed or bool(wording.find(cues.OPEN_ENDS))


def lists(text: str) -> bool:
    wording = Wording(text)
    roles = {found.role for found in wording.find(cues.OPERATIONS)}
    return bool(roles & {"which", "who"}) or wording.words[:2] in cues.WHAT_ARE


def find_tables(
    asked: Sequence[str], topic: Sequence[Passage], files: Mapping[str, ShelvedFile], reach: Reach
) -> Finding:
    """`asked` are a question and those that it may vary, the latest last."""
    namings = [named_files(text, list(files.values())) for text in reversed(asked)]
    explicit = next(([file.id for file in each.files] for each in namings if each.explicit), [])
    found: list[Passage] = []
    hits: list[str] = []
    for text in dict.fromkeys([asked[-1], asked[0]]):
        passages = list(reach.search(text, explicit))
        # One long sheet may fill every place.
        rest = {id_ for id_, file in files.items() if is_a_sheet(file.title)} - {p.file_id for p in passages}
        passages += reach.search(text, rest) if rest and not explicit and calculates(text) else ()
        found += passages
        hits += [p.file_id for p in passages if may_hold_a_table(p) and _touches(text, p)]
    named = [file.id for each in namings for file in each.files if is_a_sheet(file.title)]
    ours = [p.file_id for p in topic if may_hold_a_table(p)]
    wanted = [*ours, *hits[:1], *(each for each in named if each in explicit or not explicit), *hits]
    file_ids = [file_id for file_id in dict.fromkeys(wanted) if file_id in files]
    return Finding(file_ids[:_MOST_FILES], [*topic, *found], bool(explicit))


def _touches(text: str, passage: Passage) -> bool:
    wording = Wording(text)
    wording.take_all(cues.OPERATIONS)
    words = {singular(wording.words[at]) for at in wording.left()} - cues.FILLERS
    is_general = calculates(text) and (not words or not words.isdisjoint(_GENERAL))
    held = stems_of(f"{passage.path} {passage.title} {passage.heading} {passage.text}")
    return is_general or not words.isdisjoint(held)
