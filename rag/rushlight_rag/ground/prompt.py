"""The user message that the model sees in place of the question.

Earlier messages are never rewritten, so an engine can keep them in its cache.
"""

import re
from collections.abc import Sequence

from rushlight_rag.ground.language import language_asked_in
from rushlight_rag.ground.sources import CUT_MARK, Source

INSTRUCTIONS = "Answer the question using only the sources below."
_LONGEST_PATH = 160  # characters; its end says the most
_LONGEST_REPEATED_QUESTION = 300
# White space, control characters, and the surrogates that stand for a name's undecodable bytes.
_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+")


def lay_out(instructions: str, sources: Sequence[Source], question: str) -> str:
    keys = _keys(sources)
    is_all_there_is = [source.text for source in sources] == keys
    again = ["\n".join(["Most relevant:", *keys])] if keys and not is_all_there_is else []
    return "\n\n".join([instructions, *_blocks(sources), *again, f"Question: {question}"])


def lay_out_for_a_small_model(instructions: str, sources: Sequence[Source], question: str) -> str:
    """It heeds only what it has just read. Left to itself, it answers in a word, from memory."""
    keys = _keys(sources[::-1])
    again = [f'The passage that answers the question:\n"{" ".join(keys)}"'] if keys else []
    if keys and may_be_said_twice(question):
        again.insert(0, f"Question: {question}")
    if instructions == INSTRUCTIONS:
        # It answers in the language of its instructions, unless another is named.
        language = language_asked_in(question, sources)
        instructions = (
            f"Answer {f'in {language}, ' if language else ''}with a complete sentence, "
            f"in the words of {'that passage' if keys else 'the sources'}."
        )
    return "\n\n".join([*_blocks(sources), *again, f"Question: {question}\n{instructions}"])


def may_be_said_twice(question: str) -> bool:
    return 0 < len(question) <= _LONGEST_REPEATED_QUESTION


def _keys(sources: Sequence[Source]) -> list[str]:
    return [_BREAKS.sub(" ", key) for source in sources for key in source.keys]


def _blocks(sources: Sequence[Source]) -> list[str]:
    """The best goes nearest to the question. If none stands out, as in a summary, the order is kept."""
    return list(map(_block, reversed(sources) if sources and sources[0].is_best else sources))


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
