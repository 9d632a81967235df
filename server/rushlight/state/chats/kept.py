"""Conversations in `chats.db`, each a list of turns with their sources."""

import json
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from rushlight.errors import RushlightError
from rushlight.state.chats.turns import (
    Turn,
    fit_to_keep,
    match_in,
    searchable,
    text_of,
    title_from,
    without_lost_text,
)
from rushlight.state.erasures import Erasures, Texts
from rushlight.state.quotes import file_ids_in
from rushlight_rag.errors import RagError
from rushlight_rag.sqlite import Database

_MIGRATIONS = (
    """
    -- A chat's `title` is its first question until it is `named`. `words` are a text as it is searched.
    CREATE TABLE chats (
        id TEXT PRIMARY KEY, title TEXT NOT NULL, words TEXT NOT NULL, named INTEGER NOT NULL DEFAULT 0,
        created_at REAL NOT NULL, updated_at REAL NOT NULL
    );
    CREATE INDEX chats_by_age ON chats (updated_at);
    CREATE TABLE turns (
        position INTEGER PRIMARY KEY, chat_id TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        id TEXT NOT NULL, words TEXT NOT NULL, turn TEXT NOT NULL, UNIQUE (chat_id, id)
    );
    -- Which chats may hold text of which files.
    CREATE TABLE sources (
        file_id TEXT NOT NULL, chat_id TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        PRIMARY KEY (file_id, chat_id)
    );
    CREATE INDEX sources_by_chat ON sources (chat_id);
    -- For a turn that is saved after its file went. A tab may hold one for any length of time.
    CREATE TABLE erased_files (file_id TEXT PRIMARY KEY, erased_at REAL NOT NULL);
    """,
)
_MATCHING = """
    SELECT id, title, created_at, updated_at FROM chats WHERE NOT EXISTS (
        SELECT 1 FROM json_each(?) AS wanted WHERE NOT instr(chats.words, wanted.value) AND NOT EXISTS (
            SELECT 1 FROM turns WHERE chat_id = chats.id AND instr(turns.words, wanted.value))
    ) ORDER BY updated_at DESC LIMIT ? OFFSET ?
"""


class KeptChats:
    """Every method blocks."""

    def __init__(
        self, home: Path, text_of_file: Callable[[str], str | None], clock: Callable[[], float] = time.time
    ) -> None:
        self._clock = clock
        self._database = Database(home / "chats.db", _MIGRATIONS)
        self._erasures = Erasures(self._database, "chat_id", text_of_file, self._erase_from, clock)

    def start(self) -> None:
        with suppress(RagError):  # The next deletion meets the same failure, and reports it.
            self._database.scrub()  # A kill may have come between a deletion and its scrub.

    def close(self) -> None:
        self._database.close()

    def search(self, query: str, limit: int, offset: int) -> list[dict[str, Any]]:
        """Those that hold every word, the latest first."""
        words = searchable(query).split()
        with self._database.transaction():
            rows = self._database.execute(_MATCHING, json.dumps(words), limit, offset)
            return [_summary(*row) | {"match": self._match(row[0], words)} for row in rows]

    def get(self, chat_id: str) -> dict[str, Any]:
        with self._database.transaction():
            query = "SELECT id, title, created_at, updated_at FROM chats WHERE id = ?"
            if not (rows := self._database.execute(query, chat_id)):
                raise RushlightError("not_found", f"There is no conversation {chat_id!r}.")
            return _summary(*rows[0]) | {"turns": self._turns(chat_id)}

    def put_turn(self, chat_id: str, turn: Turn, *, drops_later: bool) -> None:
        """A turn with a new id goes last, and the first makes the conversation."""
        database, now, cited = self._database, self._clock(), file_ids_in(turn)
        with self._erasures.saving(chat_id, turn["created"], cited):
            database.execute(
                "INSERT INTO chats VALUES (?1, '', '', 0, ?2, ?2) ON CONFLICT DO UPDATE SET updated_at = ?2",
                *(chat_id, now),
            )
            self._write(chat_id, fit_to_keep(turn))
            if drops_later:
                database.execute(
                    """DELETE FROM turns WHERE chat_id = ?1
                       AND position > (SELECT position FROM turns WHERE chat_id = ?1 AND id = ?2)""",
                    *(chat_id, turn["id"]),
                )
            for file_id in cited:
                database.execute("INSERT OR IGNORE INTO sources VALUES (?, ?)", file_id, chat_id)
            self._entitle(chat_id)
        if drops_later:
            database.scrub()

    def delete_turn(self, chat_id: str, turn_id: str) -> None:
        """The last takes the conversation with it."""
        with self._database.transaction():
            self._database.execute("DELETE FROM turns WHERE chat_id = ? AND id = ?", chat_id, turn_id)
            self._entitle(chat_id)
        self._database.scrub()

    def rename(self, chat_id: str, title: str) -> None:
        update = "UPDATE chats SET title = ?, words = ?, named = 1 WHERE id = ?"
        self._database.execute(update, title, searchable(title), chat_id)
        self._database.scrub()

    def delete(self, chat_id: str) -> None:
        self._database.execute("DELETE FROM chats WHERE id = ?", chat_id)
        self._database.scrub()

    def erase_files(self, file_ids: Collection[str]) -> None:
        """Takes out of every conversation the passages that these files have lost."""
        self._erasures.erase_files(file_ids)

    def _erase_from(self, chat_id: str, texts: Texts) -> None:
        turns = without_lost_text(self._turns(chat_id), texts)
        for turn in turns:
            self._write(chat_id, turn)
        for file_id in texts.keys() - file_ids_in(turns):
            self._database.execute("DELETE FROM sources WHERE file_id = ? AND chat_id = ?", file_id, chat_id)

    def _write(self, chat_id: str, turn: Turn) -> None:
        self._database.execute(
            """INSERT INTO turns (chat_id, id, words, turn) VALUES (?1, ?2, ?3, ?4)
               ON CONFLICT DO UPDATE SET words = ?3, turn = ?4""",
            *(chat_id, turn["id"], searchable(text_of(turn)), json.dumps(turn, ensure_ascii=False)),
        )

    def _entitle(self, chat_id: str) -> None:
        first = "SELECT turn ->> 'question' FROM turns WHERE chat_id = ? ORDER BY position LIMIT 1"
        if (question := self._database.value(first, chat_id)) is None:
            self._database.execute("DELETE FROM chats WHERE id = ?", chat_id)
        else:
            update = "UPDATE chats SET title = ? WHERE id = ? AND NOT named"
            self._database.execute(update, title_from(question), chat_id)

    def _turns(self, chat_id: str) -> list[Turn]:
        rows = self._database.execute("SELECT turn FROM turns WHERE chat_id = ? ORDER BY position", chat_id)
        return [json.loads(turn) for (turn,) in rows]

    def _match(self, chat_id: str, words: list[str]) -> str | None:
        query = "SELECT turn FROM turns WHERE chat_id = ? AND instr(words, ?) ORDER BY position LIMIT 1"
        turn = self._database.value(query, chat_id, words[0]) if words else None
        return match_in(json.loads(turn), words[0]) if turn else None


def _summary(chat_id: str, title: str, created_at: float, updated_at: float) -> dict[str, Any]:
    times = {"created_at": int(created_at), "updated_at": int(updated_at)}
    return {"id": chat_id, "object": "chat", "title": title, **times}
