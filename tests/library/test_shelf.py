"""What one turn may draw on stays the same while files arrive."""

from tests.support.embedder import WordEmbedder
from tests.support.library import ingest, open_library, write


def test_a_file_indexed_in_mid_turn_escapes_neither_the_paths_nor_the_named_files(tmp_path):
    folder = tmp_path / "folder"
    write(folder / "open", menu="The soup is leek.")
    with open_library(tmp_path / "home", WordEmbedder()) as library:
        ingest(library, folder)
        kept, whole, unlisted = (library.shelf(["docs"], paths=paths) for paths in (["open"], [], ["open"]))
        (menu,) = whole.files()
        assert kept.search("soup", 5) == unlisted.search("soup", 5) != []
        write(folder / "private", diary="The soup was awful.")
        (folder / "private" / "scan.pdf").write_bytes(b"")
        ingest(library, folder)
        assert len(whole.search("soup", 5)) == 2
        for found in (kept.search("soup", 5), kept.holding("soup"), whole.search("soup", 5, [menu.id])):
            assert [passage.path for passage in found] == ["open/menu.txt"]
        assert (unlisted.files(), unlisted.unread()) == ([menu], [])
