"""The tools. Each reads through the library's index and records, so no argument is ever a path on disk."""

from abc import abstractmethod
from dataclasses import asdict
from typing import Annotated

from pydantic import ConfigDict, Field

from rushlight.api.common.fields import Json, invalid
from rushlight.api.http.body import Wire
from rushlight.errors import RushlightError
from rushlight_rag import Passage
from rushlight_rag.excerpts import excerpt_of
from rushlight_rag.library import Library, PageRequest
from rushlight_rag.limits import MOST_STORES_AT_ONCE
from rushlight_rag.shelf import Shelf, ShelvedFile

_STORES_A_PAGE = 100
_MOST_NAMESAKES_SHOWN = 20

StoreName = Annotated[str, Field(description="A store's name or id, from list_stores. Leave it out for all.")]


class Tool(Wire):
    """A subclass's docstring and fields are what the client's model is shown."""

    model_config = ConfigDict(extra="forbid", strict=False)  # Models write numbers as strings.

    @abstractmethod
    def run(self, library: Library, base_url: str | None) -> Json: ...


class SearchDocuments(Tool):
    """Search the user's own documents by meaning and by words. Gives the best passages, each with its file's
    path, its page and a verbatim quote. A score under 0.3 seldom bears on the query."""

    query: str = Field(pattern=r"\S", description="A question, or the words to find.")
    store: StoreName = ""
    limit: int = Field(5, ge=1, le=50, description="How many passages.")

    def run(self, library: Library, base_url: str | None) -> Json:
        stores = _stores(library, self.store)
        found = library.search(stores, self.query, limit=self.limit, base_url=base_url)
        return {"results": list(map(_result, found)), "files_pending": library.files_pending(stores)}


class ReadDocument(Tool):
    """Read a page or a span of one of the user's documents. To go on, pass next_start as start."""

    file: str = Field(description="A file_id or a path, from search_documents or list_files.")
    store: StoreName = ""
    page: int | None = Field(None, ge=1, description="Only this page.")
    position: int | None = Field(None, ge=0, description="Begin at the search result with this position.")
    start: int = Field(0, ge=0, description="Begin at this character.")
    length: int = Field(6000, ge=1, le=100_000, description="The most characters to read.")

    def run(self, library: Library, base_url: str | None) -> Json:
        shelf = library.shelf(_stores(library, self.store), base_url=base_url)
        file = _find_file(shelf, self.file)
        if not (passages := shelf.passages(file.id)):
            why = file.problem or "It is still being indexed, or its folder is away."
            raise RushlightError("not_found", f"{file.name} has no text to read. {why}")
        excerpt = asdict(excerpt_of(passages, self.length, self.start, self.page, self.position))
        return _file(file) | {"quote": excerpt.pop("text"), **excerpt}


class ListFiles(Tool):
    """List the user's documents by path, with those that could not be read and why."""

    store: StoreName = ""
    containing: str = Field("", description="Only paths that hold this text, in any letter case.")
    offset: int = Field(0, ge=0)
    limit: int = Field(100, ge=1, le=1000)

    def run(self, library: Library, base_url: str | None) -> Json:
        shelf = library.shelf(_stores(library, self.store), base_url=base_url)
        wanted = self.containing.casefold()
        files = sorted(
            (f for f in shelf.files() if wanted in f.name.casefold()), key=lambda f: (f.name, f.id)
        )
        end = self.offset + self.limit
        return {
            "files": [_file(file) for file in files[self.offset : end]],
            "total": len(files),
            "next_offset": end if end < len(files) else None,
        }


class ListStores(Tool):
    """List the stores that hold the user's documents."""

    after: str = Field("", description="The next_after of the last call.")

    def run(self, library: Library, base_url: str | None) -> Json:
        page = library.stores(PageRequest(_STORES_A_PAGE, "asc", self.after or None))
        stores = [
            {
                "id": s.id,
                "name": s.record.name,
                "description": s.record.description,
                "files": s.summary().counts,
            }
            for s in page.items
            if s.record.state == "live"
        ]
        return {"stores": stores, "next_after": page.items[-1].id if page.has_more else None}


TOOLS: dict[str, type[Tool]] = {
    "search_documents": SearchDocuments,
    "read_document": ReadDocument,
    "list_files": ListFiles,
    "list_stores": ListStores,
}


def _stores(library: Library, named: str) -> list[str]:
    if named:
        return [named]
    page = library.stores(PageRequest(MOST_STORES_AT_ONCE))
    if page.has_more:
        raise invalid("store", f"there are over {MOST_STORES_AT_ONCE} stores, so name one from list_stores")
    if not (live := [store.id for store in page.items if store.record.state == "live"]):
        raise RushlightError(
            "not_found", "There are no documents yet. Add some with `rushlight ingest PATH`."
        )
    return live


def _find_file(shelf: Shelf, reference: str) -> ShelvedFile:
    files = shelf.files()
    found = [file for file in files if reference in (file.id, file.name, file.url)]
    found = found or [
        file for file in files if f"/{file.name}".casefold().endswith(f"/{reference}".casefold())
    ]
    if not found:
        raise RushlightError(
            "not_found", f"No store holds a file {reference!r}. list_files shows what they hold."
        )
    if len(found) > 1:
        choices = ", ".join(f"{file.id} ({file.name})" for file in found[:_MOST_NAMESAKES_SHOWN])
        raise invalid("file", f"{len(found)} files have that name, so give one's id: {choices}")
    return found[0]


def _file(file: ShelvedFile) -> Json:
    problems = [file.problem] if file.problem else [gap.notice for gap in file.gaps]
    described: Json = {"file_id": file.id, "path": file.name, "url": file.url, "searchable": file.searchable}
    return described | ({"problems": problems} if problems else {})


def _result(passage: Passage) -> Json:
    return {
        "path": passage.path or passage.title,
        "page": passage.page,
        "heading": passage.heading,
        "quote": passage.text,
        "score": round(passage.score, 3),
        "file_id": passage.file_id,
        "position": passage.position,
        "url": passage.url,
    }
