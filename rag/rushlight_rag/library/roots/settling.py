"""Tells a change that is finished from one that is under way, such as a copy or an editor's save."""

from collections.abc import KeysView, Mapping

SETTLE_SECONDS = 0.8
_LONGEST_WAIT_SECONDS = 60.0  # A log may never stop growing.


class Settling:
    """A path has settled once it has looked the same, or been missing, for a moment."""

    def __init__(self) -> None:
        self._last: Mapping[str, object] | None = None
        self._changing: dict[str, tuple[float, float]] = {}  # When each first changed, and when last.

    @property
    def changing(self) -> KeysView[str]:
        return self._changing.keys()

    def observe(self, files: Mapping[str, object], now: float) -> set[str]:
        """The paths that have settled with this look. The first one takes all as it is."""
        last, self._last = self._last, files
        if last is None:
            return set(files)
        if files != last:
            for path in files.keys() | last.keys():
                if files.get(path) != last.get(path):
                    self._changing[path] = self._changing.get(path, (now,))[0], now
        before = self._changing.keys()
        self._changing = {
            path: (first, latest)
            for path, (first, latest) in self._changing.items()
            if now - latest < SETTLE_SECONDS and now - first < _LONGEST_WAIT_SECONDS
        }
        return before - self._changing.keys()
