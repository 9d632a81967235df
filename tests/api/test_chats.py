"""/v1/chats, and a deleted file's passages going from the conversations that hold them."""

import io
from contextlib import closing

import apsw
import pytest
from typer.testing import CliRunner

from rushlight.cli import app
from rushlight.state.chats.kept import KeptChats
from rushlight_rag.errors import RagError
from rushlight_rag.library import StoreDraft, View
from tests.support.library import add, files_holding, ingest, serving_words, settled, write
from tests.support.provisioning import wait_until
from tests.support.server import error_of

SECRET, SPARED = "The vault code of the pump is quixotic.", "The pump is made in Porto."


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving_words(tmp_path_factory.mktemp("chats")) as running:
        yield running


def put(server, chat, turn, **fields):
    return server.http.put(f"/v1/chats/{chat}/turns/{turn}", json=fields).raise_for_status().json()


def citing(*files):
    """A turn that quotes one sentence of each file."""
    answer, turn = " ".join(text for _, text in files), {"sources": [], "citations": []}
    for number, (file, text) in enumerate(files, 1):
        place = {"file_id": file.id, "title": "hushhush" if text == SECRET else "a", "unknown": text}
        span = {"start_index": answer.index(text), "end_index": answer.index(text) + len(text)}
        turn["sources"].append(place | {"number": number, "text": text})
        turn["citations"].append(place | span | {"source": number, "quote": text, "method": "attributed"})
    return turn | {"question": "Well?", "answer": answer, "state": "answered"}


def test_turns_keep_their_order_and_an_edit_ends_the_conversation(server):
    for turn in ("c", "a", "b"):
        put(server, "order", turn, question=f"{turn} " * 60)
    assert [turn["id"] for turn in put(server, "order", "c", question="First")["turns"]] == ["c", "a", "b"]
    chat = put(server, "order", "a", question="Second", drops_later=True)
    assert (chat["title"], [turn["question"] for turn in chat["turns"]]) == ("First", ["First", "Second"])

    server.http.post("/v1/chats/order", json={"title": " Straße "})
    assert put(server, "order", "c", question="Another")["title"] == "Straße"
    for query, found in ("STRASSE second", ["order"]), ("strasse first", []), ("%", []):
        assert [
            each["id"] for each in server.http.get("/v1/chats", params={"query": query}).json()["data"]
        ] == found

    for turn in ("a", "c"):
        server.http.delete(f"/v1/chats/order/turns/{turn}")
    error_of(server.http.get("/v1/chats/order"), 404)
    assert error_of(server.http.put("/v1/chats/a/turns/b", json={"question": 1}), 400)["param"] == "question"


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_deleted_files_passages_go_whenever_the_turn_is_saved(server, when):
    store = server.openai.vector_stores.create().id
    doomed, spared = add(server, store, "a.txt", SECRET), add(server, store, "b.txt", SPARED)
    about = {"store": store, "path": "hushhush", "file_id": doomed.id}
    put(server, when, "stopped", question="And?", about={"store": store}, state="stopped", answer=SECRET[:-2])
    put(server, when, "repeated", question="Again?", state="answered", answer=SECRET)

    if when == "after":
        server.openai.files.delete(doomed.id)
    put(server, when, "cited", about=about, **citing((doomed, SECRET), (spared, SPARED)))
    if when == "before":
        server.openai.files.delete(doomed.id)

    stopped, repeated, cited = server.http.get(f"/v1/chats/{when}").json()["turns"]
    assert [stopped["answer"], repeated["answer"], cited["answer"]] == [
        "",
        "[deleted]",
        f"[deleted] {SPARED}",
    ]
    (citation,) = cited["citations"]
    assert cited["answer"][citation["start_index"] : citation["end_index"]] == SPARED
    assert ([source["file_id"] for source in cited["sources"]], cited["report"]["sources_erased"]) == (
        [spared.id],
        1,
    )
    home = server.parts.settings.home
    assert files_holding(home, "quixoti") == files_holding(home, "hushhush") == []


@pytest.mark.parametrize("way", ["unlinked", "edited", "removed", "store", "replaced", "binned"])
def test_a_file_takes_its_passages_with_it_whichever_way_it_goes(server, tmp_path, way):
    library, home = server.parts.library, server.parts.settings.home
    store = library.store_named(StoreDraft(way))
    documents, path = library.documents(way), write(tmp_path, a=SECRET) / "a.txt"
    write(tmp_path, b=SPARED)
    if way in ("store", "replaced", "binned"):
        documents.put("a.txt", io.BytesIO(SECRET.encode()), None, named=True)
    else:
        store.ingest([tmp_path])
    settled(server, way)
    file = documents.browse(View(query="a.txt")).items[0]
    put(server, way, "cited", **citing((file, SECRET)))
    assert any(name.startswith("chats.db") for name in files_holding(home, "quixoti"))

    if way in ("unlinked", "edited"):
        path.unlink() if way == "unlinked" else path.write_text(SPARED)
        store.ingest([tmp_path])
    elif way == "store":
        library.delete_store(way)
    elif way == "replaced":
        documents.put("a.txt", io.BytesIO(SPARED.encode()), None, named=True)
    else:
        documents.remove(file.id)

    wait_until(lambda: server.http.get(f"/v1/chats/{way}").json()["turns"][0]["answer"] == "[deleted]")
    if way in ("replaced", "binned"):
        assert files_holding(home, "quixoti") == [file.id]
        library.delete_file(file.id)
    wait_until(lambda: files_holding(home, "quixoti") == [])


def test_a_command_erases_from_conversations_with_no_server(tmp_path):
    home, root = tmp_path / "home", write(tmp_path / "folder", a=SECRET)
    with serving_words(home) as server:
        (file_id,) = ingest(server.parts.library, root).paths
        put(server, "kept", "cited", **citing((server.parts.library.file(file_id), SECRET)))

    arguments = ["ingest", str(root), "--store", "docs", "--forget"]
    assert CliRunner().invoke(app, arguments, env={"RUSHLIGHT_HOME": str(home)}).stdout == "1 removed.\n"
    assert files_holding(home, "quixoti") == []


def test_a_newer_format_is_refused(tmp_path):
    with closing(apsw.Connection(str(tmp_path / "chats.db"))) as newer:
        newer.pragma("user_version", 2)
    with pytest.raises(RagError, match="has format 2"):
        KeptChats(tmp_path, lambda _: None)
