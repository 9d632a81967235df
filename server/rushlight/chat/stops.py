"""Finds stop strings in text that arrives in pieces, holding back only what may still become one."""

from collections.abc import Iterable


class StopMatcher:
    def __init__(self, stops: Iterable[str]) -> None:
        self._stops = [stop for stop in stops if stop]
        self._held = ""
        self.matched: str | None = None

    @property
    def stopped(self) -> bool:
        return self.matched is not None

    def feed(self, text: str) -> str:
        """Returns the text that is now known to come before any stop string."""
        if self.stopped:
            return ""
        text = self._held + text
        # The stop that is complete first wins, so the result does not depend on how the text was split.
        found = [(start + len(stop), start) for stop in self._stops if (start := text.find(stop)) >= 0]
        if found:
            end, start = min(found)
            self.matched, self._held = text[start:end], ""
            return text[:start]
        safe = min((partial_start(text, stop) for stop in self._stops), default=len(text))
        self._held = text[safe:]
        return text[:safe]

    def flush(self) -> str:
        held, self._held = self._held, ""
        return held


def partial_start(text: str, target: str) -> int:
    """Where the longest end of `text` that begins `target` starts, or `len(text)`."""
    start = text.find(target[0], max(0, len(text) - len(target) + 1))
    while start >= 0 and not target.startswith(text[start:]):
        start = text.find(target[0], start + 1)
    return len(text) if start < 0 else start
