"""A removed file can be brought back for a day, and a folder's file for good."""

import io

import apsw

from rushlight_rag.library import View
from rushlight_rag.library.records.schema import MIGRATIONS
from tests.support.library import docs, files_holding, idle, open_library, texts, write
from tests.support.provisioning import wait_until


def removed(library):
    return [file.path for file in library.documents("docs").browse(View(state="removed")).items]


def test_an_upload_is_erased_after_a_day_and_a_folders_file_stays_out_until_it_is_restored(
    home, embedder, tmp_path
):
    now, root = [1e9], write(tmp_path / "folder", a="followed")
    with open_library(home, embedder, docs=[root], clock=lambda: now[0]) as library:
        documents = library.documents(idle(library).id)
        assert documents.put("a.txt", io.BytesIO(b"quixotic"), None, named=True).outcome == "beside"
        documents.put("b.txt", io.BytesIO(b"restored"), None, named=True)
        for entry in idle(library).all_files():
            documents.remove(entry.file_id)
        documents.restore(documents.browse(View(query="b", state="removed")).items[0].id)
        assert removed(library) == ["a.txt", "a.txt"]
        now[0] += 86_400
        wait_until(lambda: not files_holding(home, "quixotic"))

    with open_library(home, embedder, docs=[root], clock=lambda: now[0]) as library:
        idle(library)
        assert (texts(library), removed(library)) == (["restored"], ["a.txt"])
        documents = library.documents("docs")
        documents.restore(documents.browse(View(state="removed")).items[0].id)
        idle(library)
        assert (texts(library), removed(library)) == (["followed", "restored"], [])


def test_the_pages_earlier_uploads_become_their_stores_own(home, embedder):
    records = apsw.Connection(str(home / "library.db"))
    records.execute(";".join([*MIGRATIONS[:2], "PRAGMA user_version = 2"])).fetchall()
    records.execute(
        """INSERT INTO stores (id, name, metadata, index_kind, embedder, state, created_at, last_active_at)
           VALUES ('vs_1', 'docs', '{}', 'sqlite', 'words', 'live', 0, 0);
           INSERT INTO files (id, name, purpose, bytes, created_at)
           VALUES ('file-1', 'page.txt', 'assistants', 0, 0), ('file-2', 'app.txt', 'assistants', 0, 0);
           INSERT INTO entries (store, file, status, created_at, attributes, overlap_tokens)
           VALUES ('vs_1', 'file-1', 'cancelled', 0, '{"added_by": "page"}', 0),
                  ('vs_1', 'file-2', 'cancelled', 0, '{}', 0)"""
    )
    records.close()
    with open_library(home, embedder) as library:
        assert [library.file(file).owner_id for file in ("file-1", "file-2")] == [docs(library).id, None]
