"""The user message that the model sees in place of the question.

The instructions come first and the question last: the instructions are then part of the prefix that an engine
can cache, and earlier messages are never rewritten.
"""

from collections.abc import Sequence

from rushlight_rag.ground.sources import Source

INSTRUCTIONS = "Answer the question using only the sources below."


def lay_out(instructions: str, sources: Sequence[Source], question: str) -> str:
    return "\n\n".join([instructions, *map(_block, sources), f"Question: {question}"])


def _block(source: Source) -> str:
    label = " > ".join(filter(None, [source.title, source.passage.heading]))
    return f"[{source.number}] {' '.join(label.split())}\n{source.text}"


def quote_sources(sources: Sequence[Source]) -> str:
    """The extractive answer."""
    return "\n\n".join(f"{source.text} [{source.number}]" for source in sources)
