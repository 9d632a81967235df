"""The texts that apps keep under their own keys. They lie beside the records, so one commit replaces both."""

import hashlib

from rushlight_rag.library.records.files import Files
from rushlight_rag.sqlite import Database


class Notes:
    def __init__(self, database: Database, files: Files) -> None:
        self._database = database
        self._files = files

    def file_id(self, store_id: str, key: str) -> str | None:
        query = "SELECT file FROM notes WHERE store = ? AND key = ?"
        file_id: str | None = self._database.value(query, store_id, key)
        return file_id

    def text(self, file_id: str) -> str:
        """Empty if the note has just been deleted."""
        return self._database.value("SELECT text FROM notes WHERE file = ?", file_id) or ""

    def write(self, store_id: str, key: str, text: str) -> tuple[str, bool]:
        """The note's lasting file id, and whether its text changed. Call it in a transaction."""
        file_id = self.file_id(store_id, key) or self._files.add_owned(store_id, key)
        content = text.encode()
        changed = self._database.execute(
            "UPDATE files SET bytes = ?1, sha256 = ?2 WHERE id = ?3 AND sha256 IS NOT ?2 RETURNING id",
            *(len(content), hashlib.sha256(content).hexdigest(), file_id),
        )
        if changed:
            self._database.execute("REPLACE INTO notes VALUES (?, ?, ?, ?)", file_id, store_id, key, text)
        return file_id, bool(changed)
