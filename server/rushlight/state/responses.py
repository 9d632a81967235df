"""Stored responses. Each holds its own items and a link to the one before, so a chain is stored once."""

import json
import logging
import threading
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rushlight.errors import RushlightError
from rushlight.settings import ResponsesSettings
from rushlight.state.erasures import Erasures, Texts
from rushlight.state.quotes import erase_quotes, file_ids_in
from rushlight_rag.errors import RagError
from rushlight_rag.sqlite import Database

logger = logging.getLogger(__name__)

Item = dict[str, Any]

_MIGRATIONS = (
    """
    CREATE TABLE responses (
        id TEXT PRIMARY KEY,
        previous_id TEXT REFERENCES responses,
        stored_at REAL NOT NULL,
        body TEXT  -- NULL once deleted or expired, while a later response still continues it
    );
    CREATE INDEX responses_by_previous ON responses (previous_id);
    CREATE INDEX responses_by_age ON responses (stored_at) WHERE body IS NOT NULL;
    CREATE TABLE items (
        response_id TEXT NOT NULL REFERENCES responses ON DELETE CASCADE,
        position INTEGER NOT NULL,
        id TEXT NOT NULL,
        is_output INTEGER NOT NULL,
        item TEXT NOT NULL,
        PRIMARY KEY (response_id, position)
    );
    CREATE INDEX items_by_id ON items (id);
    """,
    """
    -- Which responses hold text of which files.
    CREATE TABLE sources (
        file_id TEXT NOT NULL, response_id TEXT NOT NULL REFERENCES responses ON DELETE CASCADE,
        PRIMARY KEY (file_id, response_id)
    );
    CREATE INDEX sources_by_response ON sources (response_id);
    INSERT INTO sources
        SELECT atom, responses.id FROM responses, json_tree(body) WHERE key = 'file_id' AND type = 'text'
        UNION SELECT atom, response_id FROM items, json_tree(item) WHERE key = 'file_id' AND type = 'text';
    -- For a turn that found a file before it was deleted or edited, and is stored after.
    CREATE TABLE erased_files (file_id TEXT PRIMARY KEY, erased_at REAL NOT NULL);
    """,
)
_CHAIN = """
    WITH RECURSIVE chain (id, depth) AS (
        SELECT ?, 0
        UNION ALL SELECT previous_id, depth + 1 FROM responses JOIN chain USING (id)
    )
    SELECT item FROM chain JOIN items ON response_id = chain.id
    WHERE ? OR depth > 0 OR NOT is_output ORDER BY depth DESC, position
"""
_LONGEST_SWEEP_INTERVAL_SECONDS = 3600
_DAY_SECONDS = 86_400


class StoredResponses:
    """Every method blocks. One that is unknown, deleted or expired is `not_found`."""

    def __init__(
        self,
        home: Path,
        settings: ResponsesSettings,
        text_of: Callable[[str], str | None],
        clock: Callable[[], float] = time.time,
    ):
        """`text_of` gives the text that a file still has, or None."""
        self.enabled = settings.store
        self._ttl_seconds = settings.ttl_seconds
        self._clock = clock
        self._database = Database(home / "responses.db", _MIGRATIONS)
        self._erasures = Erasures(self._database, "response_id", text_of, self._erase_from, clock)
        self._closing = threading.Event()
        self._sweeper = threading.Thread(target=self._keep_sweeping, name="responses", daemon=True)

    def start(self) -> None:
        with suppress(RagError):  # The sweeper meets the same failure, and logs it.
            self._database.scrub()  # A kill may have come between a deletion and its scrub.
        self._sweeper.start()

    def close(self) -> None:
        self._closing.set()
        if self._sweeper.is_alive():
            self._sweeper.join()
        self._database.close()

    def save(self, response: Item, history: Sequence[Item], given: Sequence[Item]) -> None:
        """`history` is what came by way of the previous response, and `given` this request's own input."""
        database, previous = self._database, response["previous_response_id"]
        file_ids = file_ids_in([response, [*history, *given]])
        with self._erasures.saving(response["id"], response.get("created_at", 0), file_ids):
            if not database.value("SELECT 1 FROM responses WHERE id = ?", previous):
                previous, given = None, [*history, *given]  # It may have been deleted during this turn.
            row = (response["id"], previous, self._clock(), json.dumps(response | {"output": []}))
            database.execute("INSERT INTO responses VALUES (?, ?, ?, ?)", *row)
            for at, item in enumerate([*given, *response["output"]]):
                fields = (response["id"], at, item["id"], at >= len(given), json.dumps(item))
                database.execute("INSERT INTO items VALUES (?, ?, ?, ?, ?)", *fields)
            for file_id in file_ids_in([response, list(given)]):
                database.execute("INSERT INTO sources VALUES (?, ?)", file_id, response["id"])

    def erase_files(self, file_ids: Collection[str]) -> None:
        """Takes out of every response the passages that these files have lost. The responses stay."""
        self._erasures.erase_files(file_ids)

    def get(self, response_id: str) -> Item:
        query = "SELECT item FROM items WHERE response_id = ? AND is_output ORDER BY position"
        with self._database.transaction():
            body: Item = json.loads(self._body(response_id, "response_id"))
            return body | {"output": self._items(query, response_id)}

    def input_items(self, response_id: str) -> list[Item]:
        with self._database.transaction():
            self._body(response_id, "response_id")
            return self._items(_CHAIN, response_id, False)

    def conversation(self, response_id: str) -> list[Item]:
        """Its input, from the start of the chain, and then its output."""
        with self._database.transaction():
            self._body(response_id, "previous_response_id")
            return self._items(_CHAIN, response_id, True)

    def item(self, item_id: str, param: str) -> Item:
        # A client may send an item back changed; the id still means what the model wrote.
        query = """
            SELECT item FROM items JOIN responses ON responses.id = response_id
            WHERE items.id = ? AND body IS NOT NULL AND stored_at > ?
            ORDER BY is_output DESC, stored_at DESC LIMIT 1
        """
        if not self.enabled or not (found := self._items(query, item_id, self._expired_before())):
            raise self._not_found("item", item_id, param)
        return found[0]

    def delete(self, response_id: str) -> None:
        with self._database.transaction():
            self._body(response_id, "response_id")
            self._retire("id = ?", response_id)
        self._database.scrub()

    def sweep(self) -> None:
        """Erases what has expired, also while storing is switched off."""
        with self._database.transaction():
            retired = self._retire("stored_at <= ?", self._expired_before())
            self._database.execute(
                "DELETE FROM erased_files WHERE erased_at < ?", self._clock() - _DAY_SECONDS
            )
        if retired:
            self._database.scrub()

    def _keep_sweeping(self) -> None:
        while True:
            try:
                self.sweep()
            except RagError as error:
                logger.warning("Expired responses could not be erased. %s", error.message)
            if self._closing.wait(min(max(self._ttl_seconds, 1), _LONGEST_SWEEP_INTERVAL_SECONDS)):
                return

    def _erase_from(self, response_id: str, texts: Texts) -> None:
        database = self._database
        body = json.loads(
            database.value("SELECT coalesce(body, 'null') FROM responses WHERE id = ?", response_id)
        )
        items = self._items("SELECT item FROM items WHERE response_id = ? ORDER BY position", response_id)
        cited = file_ids_in([body, items])
        erase_quotes([body, items], {file_id: texts[file_id] for file_id in cited & texts.keys()})
        database.execute("UPDATE responses SET body = ? WHERE id = ?", body and json.dumps(body), response_id)
        for at, item in enumerate(items):
            update = "UPDATE items SET item = ? WHERE response_id = ? AND position = ?"
            database.execute(update, json.dumps(item), response_id, at)
        for file_id in cited - file_ids_in([body, items]):
            database.execute(
                "DELETE FROM sources WHERE file_id = ? AND response_id = ?", file_id, response_id
            )

    def _retire(self, condition: str, value: Any) -> int:
        """Drops the bodies, and then every row of their chains that no living response continues."""
        retire = f"UPDATE responses SET body = NULL WHERE body IS NOT NULL AND {condition} RETURNING id"
        erase = """
            DELETE FROM responses WHERE id = ?1 AND body IS NULL
            AND NOT EXISTS (SELECT 1 FROM responses WHERE previous_id = ?1) RETURNING previous_id
        """
        retired = self._database.execute(retire, value)
        for (response_id,) in retired:
            while response_id:
                response_id = self._database.value(erase, response_id)
        return len(retired)

    def _body(self, response_id: str, param: str) -> str:
        query = "SELECT body FROM responses WHERE id = ? AND stored_at > ?"
        body: str | None = self._database.value(query, response_id, self._expired_before())
        if not self.enabled or body is None:
            raise self._not_found("response", response_id, param)
        return body

    def _items(self, query: str, *values: Any) -> list[Item]:
        return [json.loads(item) for (item,) in self._database.execute(query, *values)]

    def _expired_before(self) -> float:
        return self._clock() - self._ttl_seconds

    def _not_found(self, kind: str, missing_id: str, param: str) -> RushlightError:
        why = (
            f"It is unknown, was deleted, was made with store: false, or expired after "
            f"{self._ttl_seconds:.10g} seconds"
            if self.enabled
            else "This server stores none, since responses.store is off"
        )
        advice = "" if param == "response_id" else " Send the whole conversation in input."
        message = f"There is no stored {kind} {missing_id[:128]!r}. {why}.{advice}"
        return RushlightError("not_found", message, param=param)
