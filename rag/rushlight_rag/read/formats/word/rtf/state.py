"""What is in force at one place in an RTF file."""

from dataclasses import dataclass, field

from rushlight_rag.read.formats.model.runs import PLAIN, Look
from rushlight_rag.read.formats.word.rows import CellShape, TabledStory


@dataclass(slots=True)
class Row:
    left: int = 0
    shapes: list[CellShape] = field(default_factory=list)
    merges: set[str] = field(default_factory=set)

    def take(self, word: str, number: int) -> None:
        if word == "trowd":
            self.left, self.shapes, self.merges = 0, [], set()
        elif word == "trleft":
            self.left = number
        elif word == "cellx":
            self.shapes.append(CellShape(number, "clmrg" in self.merges, "clvmrg" in self.merges))
            self.merges = set()
        else:
            self.merges.add(word)


@dataclass(slots=True)
class Target:
    """Where text goes."""

    story: TabledStory
    label: str | None = None
    is_endnote: bool = False


@dataclass(slots=True)
class State:
    """What a group inherits, and what ends with it."""

    target: Target
    row: Row = field(default_factory=Row)
    look: Look = PLAIN
    font: int | None = None
    switches: frozenset[str] = frozenset()
    is_in_object: bool = False
    paragraph: dict[str, int] = field(default_factory=dict)
