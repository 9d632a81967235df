"""Lets a reader of pages tell the process that watches it that it is moving on.

Each step has the whole time limit. If one hangs, swells or crashes, the file is read again without it.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count

_on_step: ContextVar[Callable[[], bool]] = ContextVar("on_step", default=lambda: True)


def begin_step() -> bool:
    """False if this step failed before, and must be left out."""
    return _on_step.get()()


@contextmanager
def watched(report: Callable[[int], None], failed: Collection[int]) -> Iterator[None]:
    steps = count()

    def on_step() -> bool:
        report(step := next(steps))
        return step not in failed

    token = _on_step.set(on_step)
    try:
        yield
    finally:
        _on_step.reset(token)
