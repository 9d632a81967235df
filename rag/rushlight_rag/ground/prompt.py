"""The user message that the model sees in place of the question.

The instructions come first and the question last: the instructions are then part of the prefix that an engine
can cache, and earlier messages are never rewritten.
"""

import re
from collections.abc import Sequence

from rushlight_rag.ground.sources import CUT_MARK, Source

INSTRUCTIONS = "Answer the question using only the sources below."
_LONGEST_PATH = 160  # characters; its end says the most
# White space, control characters, and the surrogates that stand for a name's undecodable bytes.
_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+")


def lay_out(instructions: str, sources: Sequence[Source], question: str) -> str:
    return "\n\n".join([instructions, *map(_block, sources), f"Question: {question}"])


def _block(source: Source) -> str:
    label = " > ".join(filter(None, [_name(source), source.passage.heading]))
    # A name may hold anything. On one line, it cannot pose as another source or as the question.
    return f"[{source.number}] {_BREAKS.sub(' ', label).strip()}\n{source.text}"


def _name(source: Source) -> str:
    """The path, which tells files of one name apart, after a title if that says something else."""
    path = source.passage.path
    if not path:
        return source.title
    shown = path if len(path) <= _LONGEST_PATH else CUT_MARK + path[-_LONGEST_PATH:]
    has_title = source.passage.title or source.passage.attributes.get("title")
    return f"{source.title} ({shown})" if has_title and not f"/{path}".endswith(f"/{source.title}") else shown


def quote_sources(sources: Sequence[Source]) -> str:
    """The extractive answer."""
    return "\n\n".join(f"{source.text} [{source.number}]" for source in sources)
