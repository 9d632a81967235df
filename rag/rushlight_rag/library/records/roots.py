"""The records of the folders that stores are filled from, and of the files that users took out."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Collection
from typing import Literal

from rushlight_rag.sqlite import Database

Mark = Literal["served", "ingested", "watched"]


def path_digest(path: str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()


class Roots:
    """A root is kept while it is `served` or `ingested`, and followed while it is `served` or `watched`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of_store(self, store_id: str, mark: Mark | None = None) -> set[str]:
        rows = self._database.execute(f"SELECT path FROM roots WHERE store = ? AND {mark or 1}", store_id)
        return {os.fsdecode(path) for (path,) in rows}

    def followed(self) -> dict[str, frozenset[str]]:
        """By store."""
        paths = defaultdict(set)
        for store_id, path in self._database.execute("SELECT store, path FROM roots WHERE served OR watched"):
            paths[store_id].add(os.fsdecode(path))
        return {store_id: frozenset(each) for store_id, each in paths.items()}

    def mark(self, store_id: str, paths: Collection[str], mark: Mark, *, value: bool = True) -> None:
        with self._database.transaction():
            for path in paths:
                self._database.execute(
                    f"""INSERT INTO roots (store, path, {mark}) VALUES (?1, ?2, ?3)
                        ON CONFLICT DO UPDATE SET {mark} = ?3 WHERE {mark} != ?3""",
                    *(store_id, os.fsencode(path), value),
                )
            self._database.execute("DELETE FROM roots WHERE store = ? AND NOT (served OR ingested)", store_id)

    def drop(self, store_id: str, paths: Collection[str]) -> None:
        for path in paths:
            self._database.execute(
                "DELETE FROM roots WHERE store = ? AND path = ?", store_id, os.fsencode(path)
            )

    def exclusions(self, store_id: str) -> dict[str, str | None]:
        """The digest of each file's bytes, by that of its path."""
        query = "SELECT path_digest, sha256 FROM exclusions WHERE store = ?"
        return dict(self._database.execute(query, store_id))

    def exclude(self, store_id: str, path: str, sha256: str | None) -> None:
        self._database.execute(
            "REPLACE INTO exclusions VALUES (?, ?, ?)", store_id, path_digest(path), sha256
        )

    def readmit(self, store_id: str, digest: str) -> None:
        self._database.execute("DELETE FROM exclusions WHERE store = ? AND path_digest = ?", store_id, digest)
