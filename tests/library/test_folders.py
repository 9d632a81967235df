"""What a look at a folder adds, replaces, hides, erases and leaves out."""

import os
import shutil
import subprocess
from pathlib import Path
from unittest.mock import patch

import pytest

from rushlight_rag.errors import RagError
from rushlight_rag.library import Options, PageRequest, StoreDraft
from tests.support.library import docs, files_holding, idle, ingest, open_library, queue, texts, write
from tests.support.provisioning import wait_until

KEY = (
    "-----BEGIN OPENSSH PRIVATE KEY-----\n"
    + "b3BlbnNzaC1rZXktdjEAAAAA" * 4
    + "\n-----END OPENSSH PRIVATE KEY-----"
)


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "notes")


def paths(library):
    return sorted(entry.path for entry in docs(library).files(PageRequest(100)).items)


def names(skipped):
    return {Path(path).name for path in skipped}


def test_a_sync_does_what_changed_under_its_root_alone(library, embedder, tmp_path, root, home):
    write(root, same="same", touched="touched", edited="firstdraft", gone="goneforgood")
    queue(library, "upload.txt", b"upload")
    ingest(library, root, write(tmp_path / "notes-too", other="other"))
    assert len(list((home / "files").iterdir())) == 1

    os.utime(root / "touched.txt", (1, 1))
    (root / "gone.txt").unlink()
    (tmp_path / "notes-too" / "other.txt").unlink()
    write(write(root, edited="second") / "deep", new="new")
    embedder.texts.clear()
    report = ingest(library, root)
    assert (sorted(map(str.strip, embedder.texts)), report.removed) == (["new", "second"], 1)
    assert texts(library) == ["new", "other", "same", "second", "touched", "upload"]
    assert files_holding(home, "goneforgood") == files_holding(home, "firstdraft") == []
    assert not ingest(library, root / "deep" / "..").queued


def test_an_edit_that_keeps_the_size_and_the_time_is_found(library, root):
    ingest(library, write(root, a="before"))
    was = (root / "a.txt").stat()
    wait_until(lambda: write(root, a="beyond") and (root / "a.txt").stat().st_ctime_ns != was.st_ctime_ns)
    os.utime(root / "a.txt", ns=(was.st_atime_ns, was.st_mtime_ns))
    ingest(library, root)
    assert texts(library) == ["beyond"]


def test_an_edit_replaces_in_one_step_and_embeds_only_what_changed(library, embedder, root):
    (root / "a.md").write_text("# One\nKept.\n# Two\nOld.")
    ingest(library, root)
    (root / "a.md").write_text("# One\nKept.\n# Two\nHOLD new.")
    embedder.texts.clear()
    with embedder.holding():
        docs(library).ingest([root])
        assert embedder.reached.wait(60)
        assert embedder.texts == ["Two\nHOLD new."]
        assert texts(library) == ["Kept.", "Old."]
    idle(library)
    assert texts(library) == ["HOLD new.", "Kept."]


def test_an_edit_that_cannot_be_read_takes_the_old_text_away(library, root, home):
    ingest(library, write(root, a="retracted"))
    ingest(library, write(root, a=""))
    assert (texts(library), files_holding(home, "retracted")) == ([], [])


def test_a_rename_or_a_copy_embeds_nothing_and_a_rename_keeps_the_id(library, embedder, root, home):
    (file_id,) = ingest(library, write(root / "formerfolder", formername="The text.").parent).paths
    docs(library).set_attributes(file_id, {"year": 2020})
    (root / "formerfolder" / "formername.txt").rename(write(root / "invoices") / "march.txt")
    embedder.texts.clear()
    report = ingest(library, root)
    shutil.copy(root / "invoices" / "march.txt", root / "zcopy.txt")
    ingest(library, root)
    assert (embedder.texts, list(report.paths), report.removed) == ([], [file_id], 0)
    found, copy = library.search(["docs"], "invoices")
    assert (found.file_id, found.path, found.title) == (file_id, "invoices/march.txt", "march.txt")
    assert (found.attributes, found.url) == ({"year": 2020}, (root / "invoices" / "march.txt").as_uri())
    assert (copy.path, copy.text, files_holding(home, "former")) == ("zcopy.txt", "The text.", [])


def test_a_rename_to_another_format_is_read_as_that(library, root):
    ingest(library, write(root, a="<p>Plain <b>words</b></p>"))
    (root / "a.txt").rename(root / "a.html")
    ingest(library, root)
    assert texts(library) == ["Plain words"]


def test_a_path_is_below_the_outermost_root(library, root, tmp_path):
    write(root / "x" / "y", a="a")
    ingest(library, root / "x" / "y", write(tmp_path / "else", b="b") / "b.txt")
    assert paths(library) == ["a.txt", "b.txt"]
    ingest(library, root)
    ingest(library, root / "x")
    assert paths(library) == sorted(p.path for p in library.search(["docs"], "a")) == ["b.txt", "x/y/a.txt"]


def test_a_missing_root_is_refused_and_nothing_changes(library, tmp_path):
    first, second = write(tmp_path / "first", a="a"), write(tmp_path / "second", b="b")
    ingest(library, first, second)
    (first / "a.txt").unlink()
    shutil.rmtree(second)
    with pytest.raises(RagError, match="second cannot be read"):
        docs(library).ingest([first, second])
    assert texts(library) == ["a", "b"]


def test_the_files_of_an_empty_folder_are_hidden_and_return_as_they_were(home, embedder, root, tmp_path):
    with open_library(home, embedder, docs=[write(root, a="present")]) as library:
        (entry,) = idle(library).all_files()
        docs(library).set_attributes(entry.file_id, {"kept": True})
        other = library.create_store(StoreDraft("other"), {entry.file_id: Options({"too": 1})})
        wait_until(lambda: not library.files_pending(["other"]))
    (root / "a.txt").rename(tmp_path / "away")
    with open_library(home, embedder, docs=[root]) as library:
        assert idle(library).summary().files_hidden == 1
        assert library.search(["docs", "other"], "present") == paths(library) == []
        assert library.files(PageRequest()).items == []
    (tmp_path / "away").rename(root / "a.txt")
    embedder.texts.clear()
    with open_library(home, embedder, docs=[root]) as library:
        assert (idle(library).file(entry.file_id).options.attributes, embedder.texts) == ({"kept": True}, [])
        assert [(p.text, p.attributes) for p in library.search([other.id], "a")] == [("present", {"too": 1})]


def test_the_files_of_a_drive_inside_the_folder_are_hidden_while_it_is_away(library, root):
    drive = write(write(root, a="a") / "drive", b="b")
    real_ismount = os.path.ismount
    with patch("os.path.ismount", lambda path: path == str(drive) or real_ismount(path)):
        ingest(library, drive)
    (drive / "b.txt").unlink()
    report = ingest(library, root)
    assert (report.hidden, report.removed, texts(library)) == (1, 0, ["a"])


def test_only_the_folders_named_last_are_served(home, embedder, tmp_path):
    a, b, c = (write(tmp_path / name, **{name: name}) for name in "abc")
    with open_library(home, embedder, docs=[a]) as library:
        queue(library, "upload.txt", b"upload")
        ingest(library, c)
        first = {entry.file_id for entry in docs(library).all_files()}
    for folders, expected in ([b], "bc"), (None, "bc"), ([a, b], "abc"):
        with open_library(home, embedder, docs=folders) as library:
            ids = {entry.file_id for entry in idle(library).files(PageRequest()).items}
            assert texts(library) == [*expected, "upload"]
    assert first < ids


def test_docs_means_the_served_store_whatever_an_app_names_its_own(home, embedder, root):
    with open_library(home, embedder) as library:
        twins = [library.create_store(StoreDraft("docs"), {}).id for _ in range(2)]
    for _ in range(2):
        with open_library(home, embedder, docs=[write(root, a="served")]) as library:
            twins.append(library.create_store(StoreDraft("docs"), {}).id)
            assert (idle(library).id in twins, texts(library)) == (False, ["served"])
            assert len(library.stores(PageRequest()).items) == len(twins) + 1


@pytest.mark.parametrize("how", ["from the store", "altogether"])
def test_a_removed_file_stays_out_under_any_name_until_it_is_named(library, root, home, how):
    report = ingest(library, write(root, a="kept", privatename="unwanted"))
    (file_id,) = (file_id for file_id, path in report.paths.items() if "private" in path)
    docs(library).remove_file(file_id) if how == "from the store" else library.delete_file(file_id)
    assert files_holding(home, "unwanted" if how == "from the store" else "privatename") == []
    assert names(ingest(library, write(root, privatename="edited")).skipped) == {"privatename.txt"}
    (root / "privatename.txt").rename(root / "b.txt")
    assert (names(ingest(library, root).skipped), texts(library)) == ({"b.txt"}, ["kept"])
    ingest(library, root / "b.txt")
    ingest(library, root)
    assert texts(library) == ["edited", "kept"]


def test_forgetting_a_path_erases_it_whether_or_not_it_is_there(library, root, tmp_path, home):
    gone = write(tmp_path / "gonefolder", b="vanished")
    ingest(library, write(write(root, a="kept") / "inner", c="inside").parent, gone)
    shutil.rmtree(gone)
    assert docs(library).forget([gone, root / "inner"]) == 2
    ingest(library, root)
    assert texts(library) == ["kept"]
    assert [files_holding(home, word) for word in ("gonefolder", "vanished", "inside")] == [[], [], []]


def test_links_hidden_files_leftovers_and_the_data_folder_are_not_shared(library, tmp_path):
    root = write(tmp_path, plain="plain")
    for name in ".env", "plain.txt~", "plain.txt.BAK", "big.pdf.crdownload", "#plain.txt#":
        (root / name).write_text("hidden")
    (root / "link.txt").symlink_to(write(tmp_path / ".outside", secret="secret") / "secret.txt")
    os.mkfifo(root / "pipe.txt")
    assert names(ingest(library, root).skipped) == {"link.txt", "pipe.txt"}
    assert texts(library) == ["plain"]


def test_a_folder_that_becomes_a_link_is_no_longer_shared(library, root, tmp_path):
    ingest(library, write(write(root, a="a") / "inner", b="b").parent)
    (root / "inner").rename(tmp_path / "moved")
    (root / "inner").symlink_to(tmp_path / "moved")
    assert (ingest(library, root).removed, texts(library)) == (1, ["a"])


def test_keys_and_credentials_are_left_out_and_reported(library, root, home):
    secrets = {
        "id_rsa": "anything",
        "Prod.ENV": "TOKEN=1",
        "notes on the server.txt": f"Log in with\n{KEY}",
        "encrypted.pem": KEY.replace(
            "-----\n", "-----\r\nProc-Type: 4,ENCRYPTED\r\nDEK-Info: AES,0F\r\n\r\n", 1
        ),
        "project-1a2b.json": '{"private_key": "' + KEY.replace("\n", "\\n") + '"}',
        "aws.txt": "[default]\naws_secret_access_key = " + "aB3/" * 10,
        "Chrome.csv": "name,url,username,password,note\nshop,https://shop.test,me,hunter2,",
    }
    manual = "A key begins with -----BEGIN PRIVATE KEY----- and must be kept safe."
    write(root, later="harmless", manual=manual)
    for name, text in secrets.items():
        (root / name).write_text(text)
    assert names(ingest(library, root).skipped) == set(secrets)
    assert "later.txt" in names(ingest(library, write(root, later=KEY)).skipped)
    assert (texts(library), files_holding(home, "b3BlbnNz")) == ([manual], [])


TREE = (
    "a.md b.LOG c.log docs/a.md docs/c.log docs/deep/a.md build/x.md build/keep.md src/build/y.md #x.md é.md"
)
IGNORES = [
    {"": "*.log\n!docs/c.log"},
    {"": "/a.md\nbuild/"},
    {"": "/build\n!build/keep.md"},
    {"": "build/*\n!build/keep.md"},
    {"": "build/**\n!build/keep.md"},
    {"": "*\n!*/\n!*.md"},
    {"": "*\n!docs\n!a.md"},
    {"": "docs/**/a.md\n# c.log\n\\#x.md\né.md  "},
    {"": "\ufeff*.md\r\n", "docs": "!a.md\r\ndeep"},
    {"": "**/build\n?.[lL]og"},
]


@pytest.mark.parametrize("ignores", IGNORES, ids=range(len(IGNORES)))
def test_an_ignore_file_means_what_it_would_to_git(home, embedder, root, ignores):
    for name in TREE.split():
        (write((root / name).parent) / Path(name).name).touch()
    for folder, text in ignores.items():
        (root / folder / ".rushlightignore").write_bytes(text.encode())
    subprocess.run(["git", "init", "-q", root], check=True)
    command = ["git", "-C", root, "ls-files", "-z", "--others", "--exclude-per-directory=.rushlightignore"]
    by_git = subprocess.run(command, capture_output=True, check=True).stdout.decode().split("\0")
    with patch("rushlight_rag.library.Library.start"), open_library(home, embedder) as library:
        docs(library).ingest([root])
        assert paths(library) == sorted(name for name in by_git if name and "rushlightignore" not in name)


def test_what_becomes_ignored_is_erased_and_an_unreadable_rule_shares_nothing_new(library, root, home):
    ingest(library, write(root / "inner", a="a", diary="confided").parent)
    (root / ".rushlightignore").write_text("diary.txt")
    assert ingest(library, root / "inner").removed == 1, "the rules above a folder apply to it"
    assert files_holding(home, "confided") == []
    (root / "inner" / ".rushlightignore").write_text("new.txt", "utf-16")
    (reason,) = ingest(library, write(root, b="b"), write(root / "inner", new="new")).skipped.values()
    assert ("UTF-8" in reason, texts(library)) == (True, ["a", "b"])


def test_an_original_is_given_only_as_it_was_indexed_and_never_deleted(library, root):
    ((file_id, path),) = ingest(library, write(root, a="shared")).paths.items()
    assert docs(library).text_of(file_id) == "shared"
    Path(path).write_text("not yet shared")
    with pytest.raises(RagError, match="has changed"):
        docs(library).text_of(file_id)
    library.delete_file(file_id)
    assert (Path(path).exists(), texts(library)) == (True, [])


def test_a_name_that_is_not_utf8_is_indexed(library, root):
    Path(os.fsdecode(os.fsencode(root) + b"/caf\xe9.txt")).write_text("menu")
    ingest(library, root)
    assert (paths(library), texts(library)) == (["caf?.txt"], ["menu"])


def test_a_folder_that_comes_back_slowly_has_a_day_for_each_file(home, embedder, root, tmp_path):
    def shown_and_hidden():
        with open_library(home, embedder, docs=[root], clock=lambda: now[0]) as library:
            summary = idle(library).summary()
            return {entry.file_id for entry in docs(library).files(PageRequest()).items}, summary.files_hidden

    now = [1000]
    write(root, a="a", b="b", c="neverback")
    ids, _ = shown_and_hidden()
    root.rename(tmp_path / "away")
    root.mkdir()
    for name, seconds, hidden in (None, 0, 3), ("a.txt", 900_000, 2), ("b.txt", 80_000, 1), (None, 7_000, 0):
        now[0] += seconds
        if name:
            shutil.copy(tmp_path / "away" / name, root)
        shown, found_hidden = shown_and_hidden()
        assert (shown <= ids, found_hidden) == (True, hidden)
    assert (len(shown), files_holding(home, "neverback")) == (2, [])


def test_a_served_folder_that_is_renamed_takes_its_files_along(home, embedder, root, tmp_path):
    with open_library(home, embedder, docs=[write(root, a="a")]) as library:
        (entry,) = idle(library).all_files()
        ingest(library, root)  # It does not make the folder one that stays.
    with open_library(home, embedder, docs=[write(tmp_path / "other", b="b")]) as library:
        assert (idle(library).summary().files_hidden, texts(library)) == (1, ["b"])
    with open_library(home, embedder, docs=[root.rename(tmp_path / "renamed")]) as library:
        assert [each.file_id for each in idle(library).files(PageRequest()).items] == [entry.file_id]
        assert library.search(["docs"], "a")[0].url == (tmp_path / "renamed" / "a.txt").as_uri()


def test_a_rename_of_case_alone_is_followed_on_a_disk_that_ignores_case(library, root):
    ingest(library, write(root, report="old"))
    (root / "report.txt").unlink()
    lstat = os.lstat
    with patch("os.lstat", lambda path, **options: lstat(str(path).replace("report", "Report"), **options)):
        ingest(library, write(root, Report="new"))
    assert texts(library) == ["new"]


@pytest.mark.parametrize("target", ["rotated", "kept"])
def test_removed_text_does_not_return_beside_or_over_another_file(library, root, target):
    report = ingest(library, write(root, kept="kept", scan="unwanted"))
    library.delete_file(next(file_id for file_id, path in report.paths.items() if "scan" in Path(path).name))
    (root / "scan.txt").replace(root / f"{target}.txt")
    ingest(library, write(root, scan="the next scan"))
    assert "unwanted" not in texts(library)


def test_a_removed_file_can_be_added_again_by_its_id(library, root):
    (file_id,) = ingest(library, write(root, a="first")).paths
    docs(library).remove_file(file_id)
    docs(library).add_file(file_id, Options())
    ingest(library, write(root, a="second"))
    assert texts(library) == ["second"]


def test_a_forgotten_folder_stays_out_until_it_is_named(library, root):
    ingest(library, write(write(root, a="a") / "inner", b="b").parent)
    docs(library).forget([root / "inner"])
    ingest(library, write(root / "inner", c="c").parent)
    assert texts(library) == ["a"]
    ingest(library, root / "inner")
    assert (ingest(library, root).removed, texts(library)) == (0, ["a", "b", "c"])


def test_the_log_of_the_process_is_no_document(home, embedder, root):
    with (
        (write(root, a="a", log="started") / "log.txt").open() as log,
        patch("rushlight_rag.library.roots.folders.os", fstat=lambda _: os.fstat(log.fileno())),
        open_library(home, embedder, docs=[root]) as library,
    ):
        idle(library)
        assert texts(library) == ["a"]
