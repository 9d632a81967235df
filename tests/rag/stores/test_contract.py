"""What every store does. With TEST_QDRANT_URL set, a server takes the place of Qdrant's local mode."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rushlight_rag.chunk import Chunk
from rushlight_rag.encode.embedder import EmbedderSpec
from rushlight_rag.errors import IncompatibleStoreError
from rushlight_rag.index.filters import parse_filter
from rushlight_rag.index.fusion import embed_chunk, search
from rushlight_rag.index.protocol import Probe, StoredFile
from rushlight_rag.index.terms import term_id
from rushlight_rag.layout import Layout, Region
from tests.support.stores import bytes_kept, put_texts


@pytest.fixture
def store(backend, embedder):
    return backend.open(embedder.spec)


@pytest.fixture
def find(store, embedder):
    def file_ids(query, where=None, **options):
        condition = where and parse_filter(where)
        return [p.file_id for p in search([store], embedder, query, filter=condition, **options)]

    return file_ids


def test_a_passage_comes_back_whole_after_a_restart(backend, store, embedder):
    chunk = Chunk("The pump has a two-year warranty.", "Terms > Warranty", 2, 7)
    file = StoredFile("file-1", "pump.pdf", "file:///pump.pdf", {"year": 2024, "draft": False, "by": "ACME"})
    store.put(file, [chunk], [embed_chunk(embedder, chunk)])
    backend.restart()

    (found,) = search([backend.open(embedder.spec)], embedder, "pump warranty")

    assert (found.text, found.heading, found.page, found.position) == (chunk.text, chunk.heading, 2, 7)
    assert StoredFile(found.file_id, found.title, found.url, found.attributes) == file
    expected = embed_chunk(embedder, chunk) @ embedder.embed("pump warranty")
    assert found.similarity == pytest.approx(expected, abs=1e-5)
    assert 0 < found.score <= 1


def test_a_files_chunks_come_back_in_order_with_their_vectors_and_layouts(backend, store, embedder):
    layout = Layout(((0, 4),), (Region(0, 4, 1, (0.1, 0.2, 0.3, 0.4)),), ocr=True)
    chunks = [Chunk(f"Part {i}.", "Parts", i, i, [None, Layout(), layout][i % 3]) for i in range(70)]
    vectors = [embed_chunk(embedder, chunk) for chunk in chunks]
    store.put(StoredFile("a", "a.pdf"), chunks, vectors)
    put_texts(store, embedder, "b", "Another file.")
    backend.restart()
    store = backend.open(embedder.spec)

    assert [chunk for chunk, _ in store.chunks("a")] == chunks
    assert np.allclose([vector for _, vector in store.chunks("a")], vectors, atol=1e-6)
    assert store.chunks("unknown") == []
    assert [search([store], embedder, f"Part {i}")[0].layout for i in (30, 31, 32)] == [
        None,
        Layout(),
        layout,
    ]


def test_a_path_is_returned_and_its_names_are_keywords(store, embedder):
    chunk = Chunk("The rent is due monthly.", "", None, 0)
    for file_id, path in enumerate(["leases/lisbon/terms.txt", "leases/porto/terms.txt", ""]):
        store.put(StoredFile(str(file_id), "terms.txt", path=path), [chunk], [embed_chunk(embedder, chunk)])

    found = search([store], embedder, "Porto leases")

    assert [p.path for p in found] == ["leases/porto/terms.txt", "leases/lisbon/terms.txt", ""]


def test_an_empty_store_and_an_empty_file_find_nothing(store, embedder, find):
    assert find("anything") == []
    put_texts(store, embedder, "empty")
    assert find("anything") == []


def test_meaning_and_keywords_each_find_what_the_other_misses(store, embedder, find):
    put_texts(store, embedder, "car", "A red car.")
    put_texts(store, embedder, "pumps", "Pumping stations.")
    put_texts(store, embedder, "chinese", "黑豹队的防守只丢了三百分")
    put_texts(store, embedder, "cafe", "Ein Café an der Straße.")

    assert find("automobile")[0] == "car"
    assert find("pumped")[0] == "pumps"
    assert find("防守怎么样")[0] == "chinese"
    assert find("CAFE")[0] == find("strasse")[0] == "cafe"


@pytest.mark.parametrize(
    "query",
    ['"valve', "valve AND NOT (", "terms:valve*", "NEAR(valve", "valve'; --", "valve\0", "valve \ud83d"],
)
def test_operators_in_a_query_are_text(store, embedder, find, query):
    put_texts(store, embedder, "other", "Gaskets wear out.")
    put_texts(store, embedder, "valve", 'The "valve" OR [SEP] nothing\0 more.')
    assert find(query)[0] == "valve"


@pytest.mark.parametrize("query", ["", "the of", "?!"])
def test_a_query_without_keywords_still_searches(store, embedder, find, query):
    put_texts(store, embedder, "only", "Some text.")
    assert find(query) == ["only"]


def compare(operator, key, value):
    return {"type": operator, "key": key, "value": value}


def test_filters(store, embedder, find):
    put_texts(store, embedder, "a", "report", year=2023, team="red", open=True, **{'x.y "z"': "odd"})
    put_texts(store, embedder, "b", "report", year=2024.5, team="blue", open=False, size=1)
    put_texts(store, embedder, "c", "report", year="2023", open=1, size=3000)
    put_texts(store, embedder, "d", "report")
    red_or_big = {"type": "or", "filters": [compare("eq", "team", "red"), compare("gt", "size", 0)]}
    cases = [
        (compare("eq", "year", 2023.0), "a"),
        (compare("eq", "year", "2023"), "c"),
        (compare("eq", "year", 2024.5), "b"),
        (compare("eq", "open", True), "a"),
        (compare("eq", "open", 1), "c"),
        (compare("eq", "team", "RED"), ""),
        (compare("eq", 'x.y "z"', "odd"), "a"),
        (compare("ne", "team", "red"), "bcd"),
        (compare("gt", "year", 2023), "b"),
        (compare("gte", "year", 2023), "ab"),
        (compare("lt", "year", 2024.5), "a"),
        (compare("lte", "size", 2023), "b"),
        (compare("gte", "open", 0), "c"),
        (compare("in", "year", [2023, "2023"]), "ac"),
        (compare("in", "year", []), ""),
        (compare("nin", "team", ["red", "blue"]), "cd"),
        (compare("nin", "team", []), "abcd"),
        (red_or_big, "abc"),
        ({"type": "and", "filters": [red_or_big, compare("ne", "open", False)]}, "ac"),
    ]
    assert [(where, "".join(find("report", where))) for where, _ in cases] == cases


def test_filters_and_hidden_files_apply_before_the_top_k(store, embedder, find):
    put_texts(store, embedder, "loud", *["pump"] * 150, team="red")
    put_texts(store, embedder, "quiet", "A long aside that only just mentions a pump.", team="blue")

    assert find("pump", limit=3) == ["loud"] * 3
    assert find("pump", compare("eq", "team", "blue")) == ["quiet"]
    assert find("pump", hidden_file_ids={"loud", "unknown"}) == ["quiet"]


def test_attributes_are_replaced(store, embedder, find):
    put_texts(store, embedder, "a", "one", "the", team="red", year=2023)
    before = [(p.text, pytest.approx(p.score, abs=1e-5)) for p in search([store], embedder, "one")]
    store.set_attributes("a", {"team": "blue"})
    store.set_attributes("unknown", {"team": "blue"})

    assert find("one", compare("eq", "team", "red")) == find("one", compare("gt", "year", 0)) == []
    assert find("one", compare("eq", "team", "blue")) == ["a", "a"]
    assert search([store], embedder, "one")[0].attributes == {"team": "blue"}
    assert [(p.text, p.score) for p in search([store], embedder, "one")] == before


def test_putting_again_replaces(backend, store, embedder):
    put_texts(store, embedder, "a", "Zanzibar one", "Zanzibar two", "Zanzibar three")
    put_texts(store, embedder, "a", "new")

    assert [p.text for p in search([store], embedder, "Zanzibar")] == ["new"]
    assert b"Zanzibar" not in bytes_kept(backend)


def test_old_names_and_attributes_leave_no_trace(backend, store, embedder):
    chunk = Chunk("Plain words.", "", None, 0)
    vectors = [embed_chunk(embedder, chunk)]
    store.put(StoredFile("a", "Quokka.txt", "file:///Quokka", {"by": "Quokka"}, "Quokka/x"), [chunk], vectors)
    assert b"Quokka" in bytes_kept(backend)

    store.put(StoredFile("a", "new.txt", attributes={"Wombat": "Wombat"}), [chunk], vectors)
    assert b"Quokka" not in bytes_kept(backend)

    store.set_attributes("a", {"by": "ACME"})
    assert b"Wombat" not in bytes_kept(backend)


def test_edits_do_not_wear_a_keywords_weight_down(store, embedder):
    def keyword_score():
        probe = Probe(embedder.embed("gasket"), {term_id("gasket"): 1.0}, 100)
        return max(found.keyword_score for found in store.candidates(probe))

    put_texts(store, embedder, "others", *[f"Note {i}." for i in range(20)])
    put_texts(store, embedder, "edited", "A gasket.")
    before = keyword_score()
    for _ in range(12):
        put_texts(store, embedder, "edited", "A gasket.")

    assert keyword_score() == pytest.approx(before)


def test_a_filter_at_its_limits_is_searched(store, embedder, find):
    put_texts(store, embedder, "a", "report", year=127)
    put_texts(store, embedder, "b", "report", year=128)
    where = {"type": "or", "filters": [compare("eq", "year", year) for year in range(128)]}
    for _ in range(6):
        where = {"type": "and", "filters": [where]}
    assert find("report", where) == ["a"]


def test_a_removed_file_leaves_no_text(backend, store, embedder, find):
    put_texts(store, embedder, "kept", "Ordinary words.")
    put_texts(store, embedder, "gone", *[f"Zanzibar secret {i}. " * 40 for i in range(30)], note="zanzibar")
    put_texts(store, embedder, "later", "More words.")

    store.remove(["gone", "unknown"])

    assert sorted(find("Zanzibar secret")) == ["kept", "later"]
    on_disk = bytes_kept(backend)
    assert b"Ordinary words" in on_disk
    assert b"zanzibar" not in on_disk.lower()


def test_a_write_that_dies_midway_is_never_found_and_can_be_removed(backend, store, embedder, find):
    class Interrupted(BaseException):
        pass

    class Fatal:
        def __getattr__(self, name):
            raise Interrupted

    chunks = [*(Chunk(f"Zanzibar {i}", "", None, i) for i in range(70)), Fatal()]
    with pytest.raises(Interrupted):
        store.put(StoredFile("half", "half.txt"), chunks, [embedder.embed("Zanzibar")] * len(chunks))

    assert find("Zanzibar") == []
    store.remove(["half"])
    assert b"Zanzibar" not in bytes_kept(backend)


def test_searches_during_writes_see_whole_files(store, embedder, find):
    with ThreadPoolExecutor(2) as pool:
        writes = [pool.submit(put_texts, store, embedder, str(i), *["pump"] * 5) for i in range(10)]
        while not all(write.done() for write in writes):
            found = find("pump", limit=50)
            assert all(found.count(file_id) == 5 for file_id in found)
    assert [write.exception() for write in writes] == [None] * 10
    assert len(find("pump", limit=50)) == 50


@pytest.mark.parametrize("other", [EmbedderSpec("another", 384), EmbedderSpec("words", 768)])
def test_another_embedder_is_refused(backend, store, other):
    with pytest.raises(IncompatibleStoreError, match="built with words"):
        backend.open(other)


def test_several_stores_are_searched_as_one(backend, store, embedder):
    other = backend.open(embedder.spec, "other")
    put_texts(store, embedder, "weak", "A pump, among gaskets, hoses and valves.")
    put_texts(other, embedder, "strong", "Pump warranty.")
    for each in (store, other):
        put_texts(each, embedder, "both", "Unrelated.")

    found = search([store, other], embedder, "pump warranty")

    assert [p.file_id for p in found] == ["strong", "weak", "both"]


@pytest.mark.parametrize("kind", ["qdrant", "edge"])
def test_the_stores_rank_alike(request, kind, sqlite, embedder):
    draw = random.Random(7)
    words = [f"w{i}" for i in range(300)]

    def text(length):
        return " ".join(draw.choices(words, [1 / (rank + 1) for rank in range(len(words))], k=length))

    stores = [sqlite.open(embedder.spec), request.getfixturevalue(kind).open(embedder.spec)]
    for file in range(12):
        texts = [text(draw.randint(5, 40)) for _ in range(12)]
        for store in stores:
            put_texts(store, embedder, str(file), *texts)

    for query in (text(4) for _ in range(10)):
        first, second = (search([store], embedder, query) for store in stores)
        assert [p.text for p in first] == [p.text for p in second]
        assert [p.score for p in first] == pytest.approx([p.score for p in second], abs=1e-3)
