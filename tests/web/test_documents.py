"""Adding, finding, replacing and removing documents, and making and deleting stores."""

import pytest
from playwright.sync_api import expect

from rushlight_rag.library import StoreDraft
from tests.support.library import write
from tests.support.page import (
    QUESTION,
    WARRANTY,
    add,
    ask,
    button,
    document,
    drop,
    drop_folder,
    press,
    reload_once_kept,
    show_documents,
)

pytestmark = pytest.mark.system

UPLOAD = "**/documents?path=*"


def names(page):
    return page.locator("#file-rows .name > div > :first-child")


def test_a_newer_file_replaces_the_older_and_a_double_click_removes_one_that_comes_back(
    visit, server, script
):
    page = visit(server)
    add(page, {"a.txt": "One.", "b.txt": "Two.", "pump.txt": WARRANTY})
    drop(page, {"pump.txt": WARRANTY.replace("two", "five")})
    expect(page.locator("#drops")).to_contain_text("1 replaced")
    expect(page.locator("#indexing")).to_be_hidden()
    ask(page, QUESTION)
    assert ("five years" in script.prompts[-1], "two years" in script.prompts[-1]) == (True, False)

    show_documents(page)
    expect(names(page)).to_have_text(["a.txt", "b.txt", "pump.txt"])
    box = button(page, "Remove a.txt").bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    expect(names(page)).to_have_text(["b.txt", "pump.txt"])
    assert button(page, "Remove b.txt").bounding_box() == box
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press(page, "Undo")
    expect(names(page)).to_have_text(["a.txt", "b.txt", "pump.txt"])

    press(page, "Removed 1")
    press(page, "Delete pump.txt for good")
    press(page.get_by_role("dialog"), "Delete")
    expect(names(page)).to_have_count(0)
    assert len(server.openai.files.list().data) == 3


def test_a_dropped_folder_keeps_its_paths_and_the_rules_of_a_followed_one(visit, server, script, tmp_path):
    root = write(tmp_path / "work", notes="A note.", secret="Ignored.")
    for name in (".hidden", "~$x.docx", "Thumbs.db", "id_rsa"):
        (root / name).write_text("Not for the index.")
    (root / ".rushlightignore").write_text("secret.txt")
    write(root / "node_modules" / "left", pad="Not for the index.")
    write(root / "2031", report="The warranty of the Aquilo pump lasts two years.")
    write(root / "2032", report="The warranty of the Aquilo pump lasts five years.")
    (write(root / "2033") / "report.pdf").write_bytes(b"%PDF-1.7 cut short")
    (root / "song.mp3").write_bytes(b"ID3" + bytes(4000))
    with (root / "large.pdf").open("wb") as large:
        large.truncate(140 * 2**20)
    page = visit(server)
    show_documents(page)

    drop_folder(page, write(tmp_path / "empty"))
    expect(page.locator("#drops")).to_contain_text("There are no documents in empty")
    drop_folder(page, root)
    expect(page.locator("#drops summary")).to_have_text("5 files added · 1 not added · 7 left out")
    expect(page.locator("#drops li").first).to_contain_text("large.pdf The file is over the limit of 128 MB")
    expect(page.locator("#documents-summary")).to_have_text("3 documents ready · 2 failed")

    press(page, "Failed 2")
    expect(document(page, "report.pdf")).to_contain_text("work/2033/The file is damaged or incomplete.")
    expect(document(page, "song.mp3")).to_contain_text("This kind of file is not read.")
    press(page, "All 5")
    press(page, "work")
    expect(names(page)).to_have_text(["2031", "2032", "2033", "notes.txt", "song.mp3"])
    drop(page, {"notes.txt": "A newer note."})
    expect(page.locator("#drops summary")).to_contain_text(["1 not added", "1 replaced"])
    press(page, "Ask about work/2032")
    expect(page.locator("#scope")).to_have_text("Only work/2032")
    ask(page, QUESTION)
    assert ("five years" in script.prompts[-1], "two years" in script.prompts[-1]) == (True, False)

    page.locator("#clear-scope").press("Enter")
    reload_once_kept(page, server)
    expect(page.get_by_role("article")).to_be_visible()
    expect(page.locator("#grounding")).to_be_visible()
    expect(page.locator("#scope")).to_be_hidden()


def test_files_go_where_they_were_dropped_and_a_reload_says_what_is_missing(visit, server):
    first = server.openai.vector_stores.create(name="docs").id
    page, held = visit(server), []
    show_documents(page)
    page.route(UPLOAD, lambda route: held.append(route), times=1)
    drop(page, {"a.txt": "One.", "b.txt": "Two."})
    expect(page.locator("#indexing")).to_contain_text("0 of 2 sent")
    press(page, "New store")
    page.keyboard.type("other\n")
    expect(page.locator("#store option:checked")).to_have_text("other")
    held.pop().continue_()
    expect(page.locator("#indexing")).to_be_hidden()
    assert [store.id for store in server.openai.vector_stores.list() if store.file_counts.total == 2] == [
        first
    ]

    page.route(
        UPLOAD, lambda route: held.append(route) if "d.txt" in route.request.url else route.continue_()
    )
    drop(page, {"c.txt": "Three.", "d.txt": "Four.", "e.txt": "Five."})
    expect(page.locator("#indexing")).to_contain_text("1 of 3 sent")
    warnings = []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
    page.reload()
    expect(page.locator("#drops")).to_contain_text("2 of 3 files may be missing")
    expect(page.locator("#store option:checked")).to_have_text("other")
    assert warnings == ["beforeunload"]

    press(page, "Delete store")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.locator("#store option")).to_have_text(["docs"])
    assert sorted(file.filename for file in server.openai.files.list()) == ["a.txt", "b.txt"]


def test_a_followed_file_that_is_removed_stays_out_and_one_read_in_part_says_why(visit, server, tmp_path):
    root = write(tmp_path / "folder", pump=WARRANTY)
    (root / "mail.eml").write_text(
        'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="b"\n\n--b\n\nSee the plan.\n--b\n'
        'Content-Type: application/pdf; name="plan.pdf"\n\n%PDF-1\n--b--\n'
    )
    store = server.parts.library.store_named(StoreDraft("docs"))
    store.ingest([root])
    page = visit(server)
    show_documents(page)
    expect(document(page, "mail.eml")).to_contain_text(
        "Not read: the attachment plan.pdf. The file is damaged"
    )
    expect(button(page, "Read in part 1")).to_be_visible()

    press(page, "Remove pump.txt")
    expect(names(page)).to_have_text(["mail.eml"])
    expect(button(page, "mail.eml")).to_be_focused()
    assert len(store.ingest([root]).paths) == 1
    press(page, "Removed 1")
    press(page, "Restore pump.txt")
    expect(page.locator("#documents-summary")).to_have_text("2 documents ready")


def test_ten_thousand_files_are_searched_paged_and_timed(visit, server):
    store = server.parts.library.store_named(StoreDraft("docs"))
    records = server.parts.library._records  # Indexing so many would take a minute.
    with records.transaction():
        records.execute(
            """WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 9999)
               INSERT INTO files (id, name, label, purpose, bytes, created_at)
               SELECT 'file-' || i, '', 'box ' || (i % 40) || '/report ' || i || '.pdf', '', i, i FROM n"""
        )
        records.execute(
            """INSERT INTO entries (store, file, status, created_at, attributes, overlap_tokens)
               SELECT ?, id, iif(bytes < 4000, 'completed', 'in_progress'), 0, '{}', 0 FROM files""",
            store.id,
        )
    try:
        page = visit(server)
        show_documents(page)
        expect(names(page)).to_have_count(40)
        expect(page.locator("#indexing")).to_contain_text("6,000 files to go")
        page.evaluate("void (performance.now = () => Date.now() - performance.timeOrigin + 5000)")
        records.execute("UPDATE entries SET status = 'completed' WHERE position % 100 = 0")
        expect(page.locator("#indexing")).to_contain_text("minutes left")
        records.execute("UPDATE entries SET status = 'completed'")

        page.get_by_label("Search files").fill("REPORT")
        expect(page.locator("#file-range")).to_have_text("1–100 of 10,000")
        press(page, "Modified")
        expect(names(page).first).to_have_text("report 9999.pdf")
        press(page, "Next files")
        expect(names(page).first).to_have_text("report 9899.pdf")
        page.get_by_label("Search files").fill("box 7777")
        expect(page.locator("#file-rows .name")).to_have_text(["report 7777.pdfbox 17/"])
    finally:
        records.execute("DELETE FROM entries; DELETE FROM files")
