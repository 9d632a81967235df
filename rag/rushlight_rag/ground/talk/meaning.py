"""What a message that leads to no document is for, in any language that the store's embedder reads."""

from typing import Literal

from rushlight_rag.shelf import Shelf

Purpose = Literal["rework", "no", "thanks"]

# Each with the least similarity that counts. An embedder gives up to 0.7 in a language that it cannot read.
_EXAMPLES: dict[str, tuple[Purpose, float]] = {
    "Translate that into another language.": ("rework", 0.75),
    "Can you say that more briefly?": ("rework", 0.75),
    "Can you explain it more simply?": ("rework", 0.75),
    "Rewrite your answer as a list.": ("rework", 0.75),
    "No.": ("no", 0.9),
    "Thank you!": ("thanks", 1.15),
}
# These need the sources. A message that is nearer to one of them has none of those purposes.
_LOOKALIKES = (
    "What is that?",
    "Why?",
    "Can you give more detail?",
    "Can you give an example?",
    "How do I translate a document?",
    "Is there a translation?",
    "Yes, please.",
)


def purpose_of(message: str, shelf: Shelf | None) -> Purpose | None:
    if shelf is None:
        return None
    near = {example: shelf.similarity(message, example) for example in _EXAMPLES}
    enough = [example for example, (_, least) in _EXAMPLES.items() if near[example] >= least]
    nearest = max(enough, key=near.__getitem__, default=None)
    if nearest is None or any(shelf.similarity(message, each) > near[nearest] for each in _LOOKALIKES):
        return None
    return _EXAMPLES[nearest][0]
