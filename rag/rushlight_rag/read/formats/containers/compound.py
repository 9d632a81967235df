"""Opens the streams of an OLE compound file, which is what DOC, XLS and MSG are."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any, Self

import olefile  # type: ignore[import-untyped]


@dataclass(frozen=True, slots=True)
class Storage:
    """A folder of streams and other storages. Letter case does not count in their names."""

    _file: Any
    _entry: Any
    _path: tuple[str, ...]
    _spend: Callable[[int], None]

    @classmethod
    def open(cls, stream: IO[bytes], spend: Callable[[int], None]) -> Self:
        file = olefile.OleFileIO(stream)
        return cls(file, file.root, (), spend)

    @property
    def names(self) -> list[str]:
        return sorted(self._entry.kids_dict)

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._entry.kids_dict

    def read(self, name: str) -> bytes:
        """A stream that is not there is empty."""
        entry = self._entry.kids_dict.get(name.lower())
        if entry is None or entry.entry_type != olefile.STGTY_STREAM:
            return b""
        self._spend(entry.size)
        return bytes(self._file.openstream([*self._path, name]).read())

    def child(self, name: str) -> "Storage":
        return Storage(self._file, self._entry.kids_dict[name.lower()], (*self._path, name), self._spend)
