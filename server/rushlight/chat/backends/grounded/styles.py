"""How each family of models is asked to answer from sources. docs/retrieval.md has the measurements."""

import re
from dataclasses import replace

from rushlight_rag import Grounder
from rushlight_rag.ground.prompt import lay_out_instructions_last

# Left to itself, a model this small answers in a word from memory, or in the manner of its last answer.
_IN_THEIR_WORDS = "Answer with a complete sentence, in the words of the sources."
_LAST_WORDS = {re.compile(r"granite.*\b350m|smollm2"): _IN_THEIR_WORDS}


def in_the_style_of(model: str, grounder: Grounder) -> Grounder:
    """A family is known by its name, which serves for a GGUF file and an upstream's model too."""
    for family, instructions in _LAST_WORDS.items():
        if family.search(model.lower()):
            return replace(grounder, instructions=instructions, layout=lay_out_instructions_last)
    return grounder
