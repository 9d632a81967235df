"""An app keeps its own texts in a store."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.library import files_holding, names_found
from tests.support.server import error_of


def put(server, store, note_id, text, **attributes):
    body = {"text": text, "attributes": attributes}
    return server.http.put(f"/v1/vector_stores/{store}/notes/{note_id}", json=body).raise_for_status().json()


def found(server, store):
    hits = server.openai.vector_stores.search(store, query="anything")
    return [(hit.filename, hit.content[0].text, hit.attributes) for hit in hits]


def test_a_note_is_searchable_on_return_replaced_in_one_step_and_erased(shared_server, store, embedder):
    server, home = shared_server, shared_server.parts.settings.home
    first = put(server, store, "trips/2.md", "<b>firstversion</b>", tag="oldtag")
    assert (first["status"], first["note_id"]) == ("completed", "trips/2.md")
    with ThreadPoolExecutor() as threads, embedder.holding():
        second = threads.submit(put, server, store, "trips/2.md", "HOLD secondversion", tag="new")
        assert embedder.reached.wait(60)
        assert found(server, store) == [("trips/2.md", "<b>firstversion</b>", {"tag": "oldtag"})]
    assert (second.result()["id"], second.result()["status"]) == (first["id"], "completed")
    assert found(server, store) == [("trips/2.md", "HOLD secondversion", {"tag": "new"})]
    assert files_holding(home, "firstversion") == files_holding(home, "oldtag") == []

    url = f"/v1/vector_stores/{store}/notes/trips%2F2.md"
    assert server.http.get(url).json()["text"] == server.openai.files.content(first["id"]).text
    assert [server.http.delete(url).json()["deleted"] for _ in range(2)] == [True, False]
    assert (found(server, store), files_holding(home, "secondversion")) == ([], [])
    assert error_of(server.http.get(url), 404)["code"] == "not_found"


def test_new_attributes_embed_nothing_and_an_empty_text_clears(shared_server, store, embedder):
    put(shared_server, store, "a", "Same.", done=False)
    embedder.texts.clear()
    put(shared_server, store, "a", "Same.", done=True)
    assert embedder.texts == []
    assert found(shared_server, store) == [("a", "Same.", {"done": True})]
    assert (put(shared_server, store, "a", " ")["status"], found(shared_server, store)) == ("completed", [])


def test_notes_are_a_store_s_own(shared_server, store):
    server, other = shared_server, shared_server.openai.vector_stores.create().id
    put(server, store, "a", "doomednote")
    removed = put(server, other, "b", "removednote")["id"]
    put(server, other, "a", "spared")
    server.openai.vector_stores.delete(store)
    server.openai.vector_stores.files.delete(removed, vector_store_id=other)
    assert found(server, other) == [("a", "spared", {})]
    home = server.parts.settings.home
    assert files_holding(home, "doomednote") == files_holding(home, "removednote") == []


def test_a_store_asked_for_by_name_is_made_once(shared_server):
    def ask(number):
        return shared_server.http.put("/v1/vector_stores/my app", json={"description": str(number)}).json()

    with ThreadPoolExecutor(8) as threads:
        first, *others = threads.map(ask, range(8))
    assert all(other == first for other in others)
    assert (first["name"], names_found(shared_server, "my app", "a")) == ("my app", [])
