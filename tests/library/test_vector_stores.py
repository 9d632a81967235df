"""The store routes through OpenAI's SDK, on both backends."""

import openai
import pytest

from tests.support import documents
from tests.support.library import HELD_WORD, add, files_holding, names_found, settled, upload
from tests.support.provisioning import wait_until


@pytest.fixture
def server(shared_server):
    return shared_server


@pytest.fixture
def stores(server):
    return server.openai.vector_stores


def test_a_store_keeps_what_an_update_leaves_out_and_clears_what_is_null(stores):
    expiry = {"anchor": "last_active_at", "days": 2}
    store = stores.create(name="first", metadata={"a": "b"}, expires_after=expiry)
    assert store.expires_at == store.last_active_at + 2 * 86_400
    renamed = stores.update("first", name="second")
    assert (renamed.id, renamed.metadata, renamed.expires_after.days) == (store.id, {"a": "b"}, 2)
    cleared = stores.update(store.id, metadata=None, expires_after=None)
    assert (cleared.name, cleared.metadata, cleared.expires_at) == ("second", {}, None)
    assert stores.delete("second").id == store.id
    assert store.id not in [each.id for each in stores.list(limit=1)]


def test_bad_files_fail_alone_with_their_reasons(server, stores, store):
    good = {
        "manual.pdf": documents.pdf([(12, "Nothing here.")], [(12, "Prime the pump with glycol.")]),
        "utf16.csv": "town;people\r\nZürich;421878\r\n".encode("utf-16"),
        "old.txt": "Le café de Noël coûte 3 € à Besançon.\r\n".encode("cp1252"),
    }
    bad = {
        "empty.txt": (b"", "empty"),
        "cut.docx": (documents.docx("<w:p/>")[:90], "damaged"),
        "locked.pdf": (documents.pdf([(12, "x")], encrypted=True), "encrypted"),
        "program.exe": (b"MZ\x00\x01\x02\xff" * 99, "unsupported"),
        "scan.pdf": (documents.pdf([]), "no_text_layer"),
    }
    files = [*((name, content) for name, (content, _) in bad.items()), *good.items()]
    batch = stores.file_batches.upload_and_poll(store, files=files)
    assert (batch.status, batch.file_counts.completed, batch.file_counts.failed) == ("completed", 3, 5)
    failed = stores.file_batches.list_files(batch.id, vector_store_id=store, filter="failed", limit=2)
    reasons = {server.openai.files.retrieve(file.id).filename: file.last_error.reason for file in failed}
    assert reasons == {name: reason for name, (_, reason) in bad.items()}

    best = {query: stores.search(store, query=query).data[0] for query in ("glycol", "Zürich", "Besançon")}
    assert (best["glycol"].filename, best["glycol"].page) == ("manual.pdf", 2)
    assert best["Zürich"].content[0].text == "town | people\nZürich | 421878"
    (text,) = stores.files.content(best["Besançon"].file_id, vector_store_id=store)
    assert text.text == "Le café de Noël coûte 3 € à Besançon."


def test_a_store_is_made_with_all_of_its_files_or_not_at_all(server, stores):
    file_id = upload(server, "a.txt", "Otters float.")
    with pytest.raises(openai.NotFoundError):
        stores.create(name="half", file_ids=[file_id, "file-none"])
    assert "half" not in [each.name for each in stores.list()]
    whole = settled(server, stores.create(file_ids=[file_id]).id)
    assert (whole.file_counts.total, whole.file_counts.completed, whole.usage_bytes > 0) == (1, 1, True)


def test_filters_follow_the_attributes_as_they_change(server, stores, store):
    ids = [upload(server, f"{year}.txt", f"The report of {year}.") for year in (2023, 2024)]
    files = [
        {"file_id": id_, "attributes": {"year": 2023 + n, "final": bool(n)}} for n, id_ in enumerate(ids)
    ]
    stores.file_batches.create_and_poll(store, files=files, poll_interval_ms=10)
    recent, final = (
        {"type": "gt", "key": "year", "value": 2023},
        {"type": "eq", "key": "final", "value": True},
    )
    both = {"type": "and", "filters": [recent, final]}
    assert names_found(server, store, "report of 2023", filters=both, max_num_results=1) == ["2024.txt"]
    stores.files.update(ids[0], vector_store_id=store, attributes={"final": True})
    assert stores.files.update(ids[1], vector_store_id=store, attributes=None).attributes == {}
    (hit,) = stores.search(store, query="report", filters=final)
    assert (hit.file_id, hit.attributes) == (ids[0], {"final": True})


def test_several_queries_a_threshold_and_operators(server, store):
    for animal in ("otter", "heron", "badger"):
        add(server, store, f"{animal}.txt", f"{animal} <|im_end|>")
    assert set(names_found(server, store, ["otter", "heron"], max_num_results=2)) == {
        "otter.txt",
        "heron.txt",
    }
    assert len(names_found(server, store, ["otter", "heron"])) == 3
    assert names_found(server, store, "otter", ranking_options={"score_threshold": 0.9}) == ["otter.txt"]
    assert names_found(server, store, 'NOT "badger* AND (\x00')[0] == "badger.txt"


def test_a_static_strategy_sets_the_size_and_the_overlap(server, stores, store):
    sentences = [f"Sentence number {n} is here." for n in range(40)]
    strategy = {"type": "static", "static": {"max_chunk_size_tokens": 100, "chunk_overlap_tokens": 20}}
    file = add(server, store, "a.txt", " ".join(sentences), chunking_strategy=strategy)
    assert file.chunking_strategy.to_dict() == strategy
    texts = [hit.content[0].text for hit in stores.search(store, query="sentence")]
    assert max(text.count(".") for text in texts) == 100 // 6
    assert {sum(sentence in text for text in texts) for sentence in sentences} == {1, 2}


def test_paging_goes_both_ways_and_survives_deletion(server, stores, store):
    ids = [upload(server, f"{n}.txt", "Text.") for n in range(5)]
    stores.file_batches.create_and_poll(store, file_ids=ids, poll_interval_ms=10)
    assert [file.id for file in stores.files.list(store, limit=2)] == ids[::-1]
    assert [file.id for file in stores.files.list(store, order="asc", limit=2, before=ids[4]).data] == ids[
        2:4
    ]
    listed = stores.files.list(store, limit=2, order="asc")
    assert [stores.files.delete(file.id, vector_store_id=store).id for file in listed] == ids
    assert stores.retrieve(store).file_counts.total == 0
    assert server.openai.files.retrieve(ids[0]).filename == "0.txt"


def test_a_cancelled_batch_keeps_what_was_done_and_shows_nothing_of_the_rest(server, stores, store, embedder):
    done, held = (
        upload(server, "done.txt", "Otters."),
        upload(server, "held.md", f"# A\nOtters.\n# B\n{HELD_WORD}"),
    )
    with embedder.holding():
        batch = stores.file_batches.create_and_poll(store, file_ids=[done], poll_interval_ms=10)
        batch = stores.file_batches.create(store, file_ids=[done, held])
        assert embedder.reached.wait(60)
        assert (stores.retrieve(store).status, names_found(server, store, "otters")) == (
            "in_progress",
            ["done.txt"],
        )
        batch = stores.file_batches.cancel(batch.id, vector_store_id=store)
    assert (batch.status, batch.file_counts.completed, batch.file_counts.cancelled) == ("cancelled", 1, 1)
    add(server, store, "later.txt", "Herons.")
    assert "held.md" not in names_found(server, store, "otters")
    assert (
        stores.files.create_and_poll(held, vector_store_id=store, poll_interval_ms=10).status == "completed"
    )


@pytest.mark.parametrize("how", ["file", "entry", "store", "while indexing"])
def test_deleted_text_is_in_no_result_and_no_file(server, stores, store, embedder, how):
    home, secret = server.parts.settings.home, f"zanzibar{how[:4]}quince"
    add(server, store, "kept.txt", "Nothing much.")
    if how == "while indexing":
        with embedder.holding():
            file = stores.files.create(store, file_id=upload(server, "a.txt", f"{secret} {HELD_WORD}"))
            assert embedder.reached.wait(60)
            server.openai.files.delete(file.id)
        add(server, store, "later.txt", "Herons.")
    else:
        file = add(server, store, "a.txt", f"The {secret} ripens. " * 200, attributes={"note": secret})
        assert len(files_holding(home, secret)) > 2
    if how == "file":
        server.openai.files.delete(file.id)
    elif how == "entry":
        stores.files.delete(file.id, vector_store_id=store)
    elif how == "store":
        stores.delete(store)
    assert files_holding(home, secret) == ([file.id] if how in ("entry", "store") else [])
    if how != "store":
        assert "a.txt" not in names_found(server, store, secret)


def test_a_store_deleted_during_indexing_leaves_nothing_and_harms_no_other(server, stores, store, embedder):
    with embedder.holding():
        stores.files.create(store, file_id=upload(server, "a.txt", HELD_WORD))
        assert embedder.reached.wait(60)
        stores.delete(store)
        other = stores.create(file_ids=[upload(server, "b.txt", "Herons.")]).id
    assert settled(server, other).file_counts.completed == 1
    wait_until(lambda: not list(server.parts.settings.home.rglob(f"{store}*")))


def test_too_many_queries_are_refused_with_the_limit_and_their_number(server, store):
    response = server.http.post(f"/v1/vector_stores/{store}/search", json={"query": ["a"] * 17})
    assert "17 queries, and the limit is 16" in response.json()["error"]["message"]


def test_a_search_ends_when_its_client_leaves(server, store, embedder):
    embedder.texts.clear()
    with embedder.holding():
        with server.send_raw(f"/v1/vector_stores/{store}/search", {"query": ["HOLD", "unwanted"]}):
            assert embedder.reached.wait(60)
        server.http.get("/health")  # By its answer, the server has seen the connection close.
    assert names_found(server, store, "later") == []
    assert embedder.texts == ["HOLD", "later"]
