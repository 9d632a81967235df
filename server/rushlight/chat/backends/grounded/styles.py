"""How each family of models is asked to answer from sources. docs/retrieval.md has the measurements."""

import re
from dataclasses import replace

from rushlight_rag import Grounder
from rushlight_rag.ground.prompt import lay_out_for_a_small_model

_SMALL = re.compile(r"granite.*\b350m|smollm2", re.IGNORECASE)


def in_the_style_of(model: str, grounder: Grounder) -> Grounder:
    """A family is known by its name, which serves for a GGUF file and an upstream's model too."""
    return replace(grounder, layout=lay_out_for_a_small_model) if _SMALL.search(model) else grounder
