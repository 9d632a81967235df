"""Files of one series, such as a diary's days or each client's `contract.md`, say much the same things."""

import re

from rushlight_rag.ground.choose.pool import Pool
from rushlight_rag.index.names import named_files
from rushlight_rag.passage import Passage

_DIGITS = re.compile(r"\d+")


def unnamed_siblings(pool: Pool, question: str) -> set[int]:
    """The passages from the rest of a series, if the question has the date or folder of some of its files."""
    named = named_files(question, pool.passages).files
    series = set(map(_series, named))
    return {at for at, each in enumerate(pool.passages) if each not in named and _series(each) in series}


def _series(passage: Passage) -> str:
    return _DIGITS.sub("0", passage.path.rpartition("/")[2] or passage.title)
