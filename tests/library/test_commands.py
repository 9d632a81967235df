"""`rushlight ingest` and `serve --docs`, with the real embedder."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import apsw
import psutil
import pytest
from typer.testing import CliRunner

from rushlight.cli import app
from rushlight.device.occupancy import Address, announce, occupied
from rushlight_provisioning import Provisioner
from tests.support.hub import FakeHub
from tests.support.library import files_holding, names_found, settled, upload
from tests.support.provisioning import contents, wait_until
from tests.support.real_models import EMBEDDER, real_home
from tests.support.server import copy_models, environment, error_of, rushlight, serve_command, serving

RERANKER = "ms-marco-minilm-l6-v2"


@pytest.fixture
def home(tmp_path):
    copy_models(real_home(), tmp_path / "home")
    return tmp_path / "home"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    (folder / "pump.md").write_text("# Pump\nThe warranty lasts two years.")
    (folder / "bread.txt").write_text("Knead the dough for ten minutes.")
    (folder / "\x1b[2Jempty.txt").touch()
    return folder


def ingest(home, *arguments, **variables):
    """In this process, which saves the seconds that a new one takes to start."""
    return CliRunner().invoke(app, ["ingest", *map(str, arguments)], env=environment(home, **variables))


def test_ingest_works_alone_and_then_through_a_server(home, folder):
    first = ingest(home, folder, "--store", "notes")
    assert (first.exit_code, first.stdout.splitlines()[0]) == (
        0,
        "2 indexed, 0 unchanged, 0 removed, 1 failed.",
    )
    assert "\\x1b[2Jempty.txt': The file is empty." in first.stderr

    # The server alone has these settings, so they show which process did the work.
    its_own = {"limits": {"upload_bytes": 100}, "rag": {"qdrant_path": home / "qdrant"}, "api_key": "key"}
    with occupied(home), serving(home, **its_own) as server:
        announce(home, Address(url=server.url, unix_socket=None, api_key="key"))
        assert names_found(server, "notes", "How long is the guarantee?")[0] == "pump.md"
        (folder / "bread.txt").rename(folder / "dough.txt")
        (folder / "long.txt").write_text("word " * 100)
        second = rushlight(home, "ingest", folder, folder / "long.txt", "--store", "notes")
        assert second.stdout.splitlines()[0] == "1 indexed, 1 unchanged, 0 removed, 2 failed."
        assert "running server" in second.stderr
        assert "larger than the limit" in second.stderr
        assert second.returncode == 1, "a file that was named has failed"
        assert names_found(server, "notes", "baking") == ["dough.txt", "pump.md"]

        assert ingest(home, folder / "pump.md", "--store", "fresh").exit_code == 0
        assert server.openai.vector_stores.retrieve("fresh").rushlight["backend"] == "qdrant"
        assert names_found(server, "fresh", "guarantee") == ["pump.md"]


def test_ingest_names_the_command_for_files_that_the_embedder_cannot_read(home, folder):
    (folder / "lease.txt").write_text("租户必须在搬出前三十天通知房东并归还所有钥匙。", encoding="utf-8")
    told = ingest(home, folder, "--store", "my notes").stderr
    assert f"1 file is in Chinese, which {EMBEDDER} cannot read" in told
    assert "rushlight ingest --store 'my notes' --embedder granite-embedding-107m-multilingual" in told


@pytest.mark.parametrize("model", ["smollm2-360m", "ms-marco-minilm-l6-v2"])
def test_a_model_of_another_kind_is_refused_before_any_download(tmp_path, folder, model):
    refused = ingest(tmp_path / "home", folder, "--store", "notes", "--embedder", model)
    assert (str(refused.exception).startswith(f"{model} is no embedder"), refused.stdout) == (True, "")


def test_ingest_downloads_nothing_without_consent_or_for_a_missing_path(tmp_path, folder):
    with FakeHub() as hub:
        unasked = ingest(tmp_path / "new", folder, "--store", "a", HF_ENDPOINT=hub.url)
        missing = ingest(tmp_path / "new", folder / "no", "--store", "a", "--yes", HF_ENDPOINT=hub.url)
    assert (unasked.exception.code, hub.requests) == ("consent_required", [])
    assert f"Plan for {EMBEDDER}" in unasked.stdout
    assert f"Plan for {RERANKER}" in unasked.stdout
    assert "Plan for tinyroberta-squad2" in unasked.stdout
    assert "cannot be read" in missing.exception.message


def test_the_cross_encoder_never_holds_indexing_up(home, folder):
    with FakeHub() as hub:
        unasked = ingest(home, folder, "--store", "a", HF_ENDPOINT=hub.url)
        assert (unasked.exit_code, hub.requests) == (0, [])
        assert f"rushlight pull {RERANKER}" in unasked.stderr

        failed = ingest(home, folder, "--store", "a", "--yes", HF_ENDPOINT=hub.url)
        assert (failed.exit_code, f"Plan for {RERANKER}" in failed.stdout) == (0, True)
        assert f"Going on without {RERANKER}" in failed.stderr

        off = ingest(
            home, folder, "--store", "a", "--yes", HF_ENDPOINT=hub.url, RUSHLIGHT_RAG__RERANKER="none"
        )
        assert RERANKER not in off.output


@pytest.mark.parametrize("name", [" ", "..", "a/b", "a\nb", "caf\udce9", "x" * 257])
def test_a_name_that_no_url_could_reach_makes_no_store(tmp_path, folder, name):
    refused = ingest(tmp_path / "new", folder, "--store", name)
    assert (refused.exit_code, "'--store': Give a store's id" in refused.output) == (2, True)
    assert not (tmp_path / "new" / "library.db").exists()


def test_docs_wait_for_consent_to_the_embedder_over_http(tmp_path, folder):
    embedder = Provisioner(real_home()).get(EMBEDDER)
    source = embedder.facts.source
    with FakeHub() as hub:
        hub.add(source.repo, contents(embedder.folder))
        hub.repos[source.repo].revision = source.revision
        with serve_command(tmp_path / "new", "--docs", folder, HF_ENDPOINT=hub.url) as server:
            assert server.openai.vector_stores.retrieve("docs").status == "in_progress"
            for path, body in (
                ("search", {"query": "a"}),
                ("files", {"file_id": upload(server, "a.txt", "a")}),
            ):
                response = server.http.post(f"/v1/vector_stores/docs/{path}", json=body)
                assert error_of(response, 428)["details"]["model"] == EMBEDDER
            assert hub.requests == []

            token = server.http.post("/v1/provision/plan", json={"model": EMBEDDER}).json()["consent_token"]
            server.http.post(
                "/v1/provision", json={"model": EMBEDDER, "consent_token": token}
            ).raise_for_status()
            counts = settled(server, "docs").file_counts
            assert (counts.completed, counts.failed) == (2, 1)
            assert names_found(server, "docs", "guarantee")[0] == "pump.md"


def test_after_a_kill_every_acknowledged_upload_is_whole_or_unseen_and_then_finished(home):
    def chunks_found(server):
        hits = server.openai.vector_stores.search("s", query="part", max_num_results=50).data
        return [sum(hit.file_id == file_id for hit in hits) for file_id in ids]

    parts = "".join(f"# Part {n}\nA line of text in it.\n" for n in range(4))
    with serve_command(home) as server:
        ids = [upload(server, f"{n}.md", parts) for n in range(12)]
        store = server.openai.vector_stores.create(name="s", file_ids=ids).id
        with closing(apsw.Connection(str(home / "library.db"))) as records:
            # Taking the records' lock as the first file is done holds the others wherever they are.
            records.set_busy_timeout(60_000)
            wait_until(lambda: records.execute("SELECT 1 FROM entries WHERE status = 'completed'").get)
            records.execute("BEGIN IMMEDIATE")
            server.process.kill()
            server.process.wait()
            assert records.execute("SELECT count(*) FROM entries WHERE status = 'in_progress'").get
    with serving(home) as server:
        assert set(chunks_found(server)) <= {0, 4}
        assert settled(server, store).file_counts.completed == len(ids)
        assert chunks_found(server) == [4] * len(ids)
        assert {server.openai.files.content(file_id).text for file_id in ids} == {parts}


def test_records_that_are_newer_or_damaged_are_refused_and_left_alone(tmp_path, folder):
    path = tmp_path / "library.db"
    with closing(apsw.Connection(str(path))) as records:
        records.pragma("user_version", 99)
    for content, advice in (path.read_bytes(), "Upgrade Rushlight"), (b"x" * 999, "backup"):
        path.write_bytes(content)
        assert advice in ingest(tmp_path, folder, "--store", "a").exception.message
        assert path.read_bytes() == content


def test_ingest_watches_forgets_and_reports_what_it_left_out(home, folder):
    (folder / "id_rsa").write_text("a key")
    first = ingest(home, folder, "--store", "notes", "--watch")
    assert ("id_rsa: It seems to hold a private key" in first.stderr, first.exit_code) == (True, 0)
    assert ingest(home, folder / "id_rsa", "--store", "notes").exit_code == 1
    (folder / "bread.txt").unlink()
    with serving(home) as server:
        wait_until(lambda: names_found(server, "notes", "dough") == ["pump.md"])
    shutil.rmtree(folder)
    assert ingest(home, folder, "--store", "notes", "--forget").stdout == "2 removed.\n"
    assert files_holding(home, "warranty") == []


def test_two_ingests_at_once_make_one_store_with_the_embedder_as_the_hub_spells_it(home, folder):
    def run(name):
        return rushlight(
            home, "ingest", folder / name, "--store", "new", RUSHLIGHT_RAG__EMBEDDER="all-MiniLM-L6-v2"
        )

    with ThreadPoolExecutor() as threads:
        assert [done.returncode for done in threads.map(run, ["pump.md", "bread.txt"])] == [0, 0]
    with serving(home) as server:
        assert names_found(server, "new", "guarantee") == ["pump.md", "bread.txt"]


def test_a_file_being_read_when_the_whole_process_group_is_stopped_is_resumed(home, tmp_path):
    first, second = tmp_path / "a", tmp_path / "b"
    for folder in first, second:
        folder.mkdir()
        (folder / f"{folder.name}.txt").write_text(f"From {folder.name}.")
    with serve_command(home, "--docs", first, "--docs", second) as server:
        processes = wait_until(psutil.Process(server.process.pid).children)
        for process in *processes, server.process:
            process.terminate()
        server.process.wait()
    with serving(home) as server:
        assert settled(server, "docs").file_counts.completed == 2
