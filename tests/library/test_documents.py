"""A store's files by path: listing, replacing, removing and bringing back, and the place of a quote."""

import io

import pytest
from PIL import Image

from tests.support.library import add, settled
from tests.support.pages import lines, pdf, saved
from tests.support.server import error_of

pytestmark = pytest.mark.parametrize("shared_server", ["sqlite"], indirect=True)


@pytest.fixture
def url(store):
    return f"/v1/vector_stores/{store}/documents"


@pytest.fixture
def put(shared_server, store, url):
    def put(path, content, **query):
        form = {"files": {"file": ("file", content)}, "data": {"purpose": "assistants"}}
        placed = shared_server.http.post(url, params={"path": path} | query, **form).json()
        settled(shared_server, store)
        return placed

    return put


@pytest.fixture
def paths(shared_server, url):
    return lambda **view: [item["path"] for item in shared_server.http.get(url, params=view).json()["data"]]


def test_files_are_listed_by_folder_query_state_and_order(shared_server, url, put, paths):
    for day, path in enumerate(["a/Café 10.txt", "a/Café 9.txt", "a/b/report.txt", "ab/report.txt", "z.txt"]):
        put(path, "" if path == "ab/report.txt" else f"Note {day}.", modified_at=day)

    assert paths() == ["a", "ab", "z.txt"]
    assert paths(folder="a") == ["a/b", "a/Café 9.txt", "a/Café 10.txt"]
    assert paths(query="CAFE", order="modified") == ["a/Café 10.txt", "a/Café 9.txt"]
    assert paths(query=".txt", offset=1, limit=1, descending=True) == ["ab/report.txt"]
    assert paths(query="%") == []
    failed = shared_server.http.get(url, params={"state": "failed"}).json()
    assert [(file["path"], file["problem"]) for file in failed["data"]] == [
        ("ab/report.txt", "The file is empty.")
    ]
    assert failed["counts"] == {"ready": 4, "partial": 0, "indexing": 0, "failed": 1, "removed": 0}
    assert put("/etc/passwd", "Text.")["error"]["param"] == "path"


def test_a_newer_file_replaces_the_older_which_can_come_back(shared_server, store, url, put, paths):
    def found():
        hits = shared_server.openai.vector_stores.search(settled(shared_server, store).id, query="warranty")
        return [hit.content[0].text for hit in hits]

    old = add(shared_server, store, "pump.txt", "One year.")
    assert put("pump.txt", "Two years.")["outcome"] == "replaced"
    two = put("pump.txt", "Two years.")
    assert two["outcome"] == "unchanged"
    put("pump.txt", "Five years.")
    assert (found(), paths(), len(paths(state="removed"))) == (["Five years."], ["pump.txt"], 2)

    shared_server.http.post(f"{url}/{two['id']}/restore").raise_for_status()
    assert (found(), len(paths(state="removed"))) == (["Two years."], 2)
    error_of(shared_server.http.post(f"{url}/{two['id']}/restore"), 404)
    shared_server.http.post(f"{url}/{old.id}/restore").raise_for_status()
    assert found() == ["One year."]

    shared_server.openai.vector_stores.delete(store)
    remaining = [file.id for file in shared_server.openai.files.list() if file.filename == "pump.txt"]
    assert remaining == [old.id]


def test_a_folder_on_its_way_meets_the_rules_of_a_followed_one(shared_server, put):
    kept = ["f/a.txt", "f/in/", "f/in/keep.bak", "g/a.log"]
    left_out = ["f/node_modules/", "f/node_modules/a.md", "f/~$a.docx", "Thumbs.db", "f/a.bak", "f/in/a.log"]
    entries = [{"path": path} for path in kept + left_out] + [{"path": "big.pdf", "bytes": 140 * 2**20}]
    offer = {"entries": entries, "ignore_files": {"f": "*.log\r\n", "f/in": "!keep.bak"}}

    screened = shared_server.http.post("/v1/files/screen", json=offer).json()

    assert list(screened["left_out"]) == left_out
    assert "limit of 128 MB" in screened["refused"]["big.pdf"]
    assert "credentials" in put("f/id_rsa", "A key.", named=False)["error"]["message"]
    assert put("id_rsa", "A key.")["outcome"] == "added"


def test_a_question_keeps_to_its_file_or_folder(shared_server, store, put):
    for path in ("a/one.txt", "a/two.txt", "ab/three.txt"):
        put(path, f"The warranty lasts {path} years.")

    def sources(*paths):
        rag = {"vector_store_ids": [store], "mode": "extractive", "paths": paths}
        reply = shared_server.chat(messages=[{"role": "user", "content": "The warranty lasts?"}], rag=rag)
        return {source["path"] for source in reply.json()["rushlight"]["sources"]}

    assert sources("a") <= {"a/one.txt", "a/two.txt"} and sources("a")  # noqa: PT018
    assert [sources("a/two.txt"), sources("ab/"), sources("x")] == [{"a/two.txt"}, {"ab/three.txt"}, set()]


def test_a_quoted_row_is_marked_under_its_header(shared_server, url, put):
    rows = "".join(f"team {number},{number}\n" for number in [*range(1000, 1200), 100, *range(200, 400)])
    file = put("cups.csv", f"Team,Wins\n{rows}")["id"]
    place = f"{url}/{file}/excerpt"

    found = shared_server.http.post(place, json={"quotes": ["Team | Wins", "team 100 | 100"]}).json()

    (table,) = found["blocks"]
    assert table["header"] == ["Team", "Wins"]
    assert [row["cells"] for row in table["rows"] if row["marked"]] == [["team 100", "100"]]
    assert found["more_before"] == found["more_after"] is True
    error_of(shared_server.http.post(place, json={"quotes": ["team 5 | 5"]}), 404)


def test_a_quotes_regions_lie_over_its_ink_on_the_drawn_page(shared_server, url, put):
    quote = "The warranty lasts two years."
    file = put("a.pdf", bytes(pdf(lines(50, 90, quote), lines(300, 500, quote))))["id"]

    found = shared_server.http.post(f"{url}/{file}/excerpt", json={"quotes": [quote], "page": 2}).json()
    drawn = shared_server.http.get(f"/v1/files/{file}/pages/2")

    ((page, box),) = [(region["page"], region["box"]) for region in found["regions"]]
    picture = Image.open(io.BytesIO(drawn.content)).convert("L")
    ink = picture.point(lambda grey: grey < 128).getbbox()
    assert (page, drawn.headers["x-page-count"]) == (2, "2")
    assert [at / side for at, side in zip(ink, picture.size * 2, strict=True)] == pytest.approx(box, abs=0.01)
    assert "no page 3" in error_of(shared_server.http.get(f"/v1/files/{file}/pages/3"), 400)["message"]


def test_each_page_of_a_scan_is_drawn_and_no_other_file_is(shared_server):
    def page(name, content, number):
        file = shared_server.openai.files.create(file=(name, content), purpose="assistants")
        return shared_server.http.get(f"/v1/files/{file.id}/pages/{number}")

    scan = saved(Image.new("L", (30, 40)), "TIFF", save_all=True, append_images=[Image.new("L", (50, 20))])
    assert Image.open(io.BytesIO(page("a.tif", scan, 2).content)).size == (50, 20)
    assert "PDF or a scan" in error_of(page("a.svg", b"<svg/>", 1), 400)["message"]
