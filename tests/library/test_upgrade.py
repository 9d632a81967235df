"""What a released Rushlight stored opens whole, and is read again when a reader has improved."""

from unittest.mock import patch

from rushlight_rag.read import ExtractionError, Extractor
from tests.support.library import docs, files_holding, idle, ingest, open_library, queue, texts, write
from tests.support.provisioning import wait_until
from tests.support.released import unpack_released
from tests.support.server import serving

OUTDATED = "rushlight_rag.library.ingest.{}.is_outdated"


def hits(server, store, query):
    return server.http.post(f"/v1/vector_stores/{store}/search", json={"query": query}).json()["data"]


def read_again(server, *stores):
    wait_until(lambda: all(e.lane is None for s in stores for e in server.parts.library.store(s).all_files()))


def test_a_released_data_folder_opens_whole(tmp_path):
    home = unpack_released(tmp_path, with_its_folder=False)
    with serving(home, rag={"qdrant_path": home / "qdrant"}) as server:
        client = server.openai
        for _ in "at once", "once read again":
            for kind in "sqlite", "qdrant":
                store = client.vector_stores.retrieve(kind)
                assert (store.metadata, store.rushlight["backend"]) == ({"kind": kind}, kind)
                assert (store.status, store.file_counts.completed, store.file_counts.failed) == (
                    "completed",
                    1,
                    1,
                )
                (hit,) = hits(server, kind, "guarantee")
                text = f"The {kind} pump has a warranty of two years."
                assert (hit["content"][0]["text"], hit["attributes"]) == (text, {"year": 2024})
                assert client.files.content(hit["file_id"]).text == text
                assert (
                    text in client.responses.retrieve((home / f"{kind}-response.txt").read_text()).output_text
                )
            assert hits(server, "docs", "When are flowers cut back?")[0]["filename"] == "roses.md"
            read_again(server, "sqlite", "qdrant", "docs")
        assert (
            server.chat(model="/srv/example/tiny", max_tokens=2, ignore_eos=True).json()["usage"][
                "completion_tokens"
            ]
            == 2
        )

        for kind in "sqlite", "qdrant":
            client.files.delete(hits(server, kind, "pump")[0]["file_id"])
            assert files_holding(home, f"{kind} pump") == []


def test_a_released_folder_gains_its_paths_and_new_formats_and_loses_its_keys(tmp_path):
    home = unpack_released(tmp_path, with_its_folder=True)
    with serving(home, rag={"qdrant_path": home / "qdrant"}) as server:
        read_again(server, "docs")
        before = {hit["filename"]: hit["file_id"] for hit in hits(server, "docs", "garden")}
        assert before.keys() == {"roses.md", "boiler.txt", "letter.rtf"}
        wait_until(lambda: not files_holding(home, "MIIEowIBAAKCAQEA"))
        assert not server.parts.library.store("docs").ingest([tmp_path / "notes"]).queued
        read_again(server, "docs")
        first = hits(server, "docs", "garden")[0]
        assert (first["path"], first["file_id"]) == ("garden/roses.md", before["roses.md"])


def test_a_file_stays_searchable_while_a_better_reader_reads_it_and_if_that_fails(home, embedder, tmp_path):
    with open_library(home, embedder) as library:
        queue(library, "a.txt", b"old reading")
        ingest(library, write(tmp_path / "notes", b="spared"))
    extract = Extractor.extract

    def better(extractor, path, name, **options):
        if name == "b.txt":
            raise ExtractionError("crashed", "The reader crashed.")
        return extract(extractor, write(tmp_path, better="HOLD new reading") / "better.txt", name, **options)

    with (
        patch(OUTDATED.format("indexer"), return_value=True),
        patch(OUTDATED.format("ingestion"), return_value=True),
        patch.object(Extractor, "extract", better),
        embedder.holding(),
        open_library(home, embedder) as library,
    ):
        assert embedder.reached.wait(60)
        assert (texts(library), docs(library).summary().counts["completed"]) == (["old reading", "spared"], 2)
        embedder.released.set()
        wait_until(lambda: all(entry.lane is None for entry in idle(library).all_files()))
        assert texts(library) == ["HOLD new reading", "spared"]
