"""Some stores under one filter, as grounding sees them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

from rushlight_rag.errors import RagError
from rushlight_rag.index.filters import Filter, admits
from rushlight_rag.index.protocol import StoredFile
from rushlight_rag.library.indexes.writer import stored_file
from rushlight_rag.library.overlaps import without_overlaps
from rushlight_rag.library.parts import Parts
from rushlight_rag.library.records.entries import Entry
from rushlight_rag.library.records.stores import StoreRecord
from rushlight_rag.library.search import best_of
from rushlight_rag.passage import Passage
from rushlight_rag.shelf import ShelvedFile


class StoreShelf:
    """For one turn: it lists the files once."""

    def __init__(
        self,
        parts: Parts,
        stores: Sequence[str],
        condition: Filter | None,
        base_url: str | None,
        paths: Sequence[str],
    ) -> None:
        self._parts = parts
        self._references = stores
        self._condition = condition
        self._base_url = base_url
        self._places = tuple(f"{path.rstrip('/')}/" for path in paths)

    def files(self) -> list[ShelvedFile]:
        return [file for file, _ in self._listed.values()]

    def unread(self) -> list[ShelvedFile]:
        records = self._parts.records
        failed = [entry for store in self._stores for entry in records.entries.failed(store.id)]
        found = ((records.files.find(entry.file_id), entry) for entry in failed if not entry.searchable)
        files = ((stored_file(record, entry), entry) for record, entry in found if record)
        return list(
            {file.id: self._shelved(file, entry) for file, entry in files if self._admits(file)}.values()
        )

    def lists_all(self) -> bool:
        return all(store.index_kind != "attached" for store in self._stores)

    def passages(self, file_id: str) -> list[Passage]:
        if file_id not in self._listed:
            return []
        entry, held = self._parts.writer.held(self._listed[file_id][1].store_id, file_id)
        record = self._parts.records.files.find(file_id)
        if not (entry and record and self._parts.records.entries.findable([file_id], entry.store_id)):
            return []
        file = stored_file(record, entry)
        whole = self._linked(
            Passage("", file.title, file.url, file.id, attributes=file.attributes, path=file.path)
        )
        chunks = [chunk for chunk, _ in held]
        return [
            replace(whole, text=c.text, heading=c.heading, page=c.page, position=c.position, layout=c.layout)
            for c in (without_overlaps(chunks) if entry.options.overlap_tokens else chunks)
        ]

    def search(self, query: str, limit: int, file_ids: Collection[str] | None = None) -> list[Passage]:
        elsewhere = {file_id for file_id, is_here in self._placed.items() if not is_here}
        others = elsewhere | (self._listed.keys() - file_ids if file_ids else set())
        run = self._parts.search.run
        found = [p for store in self._stores for p in run(store, query, limit, self._condition, others)]
        # A file that was indexed since the turn began is not among those left out.
        found = [p for p in found if self._is_here(p.file_id) and (not file_ids or p.file_id in file_ids)]
        return list(map(self._linked, best_of(found, limit)))

    def holding(self, words: str) -> list[Passage]:
        holding = self._parts.search.holding
        found = {p.file_id: p for store in self._stores for p in holding(store, words, self._condition)}
        here = [self._linked(passage) for passage in found.values() if self._is_here(passage.file_id)]
        return sorted(here, key=lambda passage: passage.path or passage.title)

    def is_rare(self, word: str) -> bool:
        return self._parts.host.embedders.get(self._stores[0].embedder).count_tokens(word) > 1

    def similarity(self, first: str, second: str) -> float:
        embedder = self._parts.host.embedders.get(self._stores[0].embedder)
        cosine = float(embedder.embed_long(first, "query") @ embedder.embed_long(second, "passage"))
        usual = embedder.card.cosines
        return max(cosine - usual.unrelated, 0.0) / (usual.related - usual.unrelated)

    @property
    def _stores(self) -> list[StoreRecord]:
        live = map(self._parts.records.stores.live, self._references)
        return list({store.id: store for store in live}.values())

    @cached_property
    def _placed(self) -> dict[str, bool]:
        """Whether each file lies within the paths, if any were given."""
        if not self._places:
            return {}
        if not self.lists_all():
            raise RagError("unsupported_option", "An attached collection has no paths. Use a filter.")
        files = (file for store in self._stores for file in self._parts.records.documents.of_store(store.id))
        return {file.id: f"{file.path}/".startswith(self._places) for file in files}

    def _is_here(self, file_id: str) -> bool:
        return self._placed.get(file_id, not self._places)

    @cached_property
    def _listed(self) -> dict[str, tuple[ShelvedFile, Entry]]:
        records, listed = self._parts.records, {}
        entries = [entry for store in self._stores for entry in records.entries.of_store(store.id)]
        present = {record.id: record for store in self._stores for record in records.files.in_store(store.id)}
        for entry in sorted(entries, key=lambda entry: entry.searchable):
            if entry.file_id in present and entry.status != "cancelled":
                file = stored_file(present[entry.file_id], entry)
                if self._admits(file):
                    listed[file.id] = self._shelved(file, entry), entry
        return listed

    def _admits(self, file: StoredFile) -> bool:
        return self._is_here(file.id) and (
            self._condition is None or admits(self._condition, file.attributes)
        )

    def _shelved(self, file: StoredFile, entry: Entry) -> ShelvedFile:
        url = file.url or self._parts.host.link_to(file.id, self._base_url)
        state = (entry.searchable, entry.error_message)
        return ShelvedFile(file.id, file.title, file.path, *state, url, file.attributes, entry.gaps)

    def _linked(self, passage: Passage) -> Passage:
        url = passage.url or self._parts.host.link_to(passage.file_id, self._base_url)
        return replace(passage, title=passage.title or passage.file_id, url=url)
