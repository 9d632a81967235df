"""A name with a number is declined without that number, and answered from the line that has it."""

from contextlib import closing

import pytest

from rushlight.state.encoders import Encoders
from rushlight_provisioning import Provisioner
from rushlight_rag import Grounder, Passage
from tests.rag.asking import user
from tests.rag.choosing.preparing import judge_for, keys
from tests.support.library import backend_settings, ingest, open_library
from tests.support.real_models import real_home

HISTORY = "Orion 11.0 was released August 14th, 2021. Orion 10.0 was released July 6th, 2019."


@pytest.mark.parametrize(
    ("name", "more", "is_answered"),
    [
        ("Orion 11", "", True),
        ("Orion 12", "", False),
        ("Orion 14", "", False),
        ("Orion 12", "4.12 The 11.x releases", False),
        ("Orion 12", "It is 12% faster, has 12,000 files, and was built on 2021-12-12 at 10:12.", False),
        ("Orion 12", "Version 12.1 came later.", True),
        ("Orion 12", "Then came Orion 12 June 2023.", True),
        ("14 Alder Street", "It was made at 9 Alder Street.", False),
        ("9 Alder Street", "It was made at 9 Alder Street.", True),
    ],
)
def test_a_part_of_a_date_or_of_another_figure_is_not_the_number(name, more, is_answered):
    grounder = Grounder(lambda query, limit: [Passage(f"{HISTORY}\n\n{more}", similarity=0.8)])
    prepared = grounder.prepare([user(f"When was {name} released?")])
    assert bool(prepared.sources) == is_answered
    assert is_answered or f"“{name}”" in prepared.fixed_answer


def test_the_row_with_the_number_is_looked_up_and_comes_first(tmp_path):
    (folder := tmp_path / "folder").mkdir()
    (folder / "history.md").write_text(f"# 4.12 The 11.x releases\n\n{HISTORY}")
    (folder / "orion.csv").write_text("version,codename,release\n11,Ant,2021-08-14\n12,Bee,2023-06-10\n")
    (home := tmp_path / "home").mkdir()
    with (
        closing(Encoders(Provisioner(real_home()))) as encoders,
        open_library(home, encoders.get("all-minilm-l6-v2"), backend_settings("sqlite", home)) as library,
    ):
        ingest(library, folder)
        shelf = library.shelf(["docs"])
        history = [passage for passage in shelf.search("Orion released", 5) if passage.path == "history.md"]
        grounder = Grounder(lambda query, limit: history, shelf=shelf, rerank=judge_for("Orion 11.0", []))
        (row,) = keys(grounder.prepare([user("When was Orion 12 released?")]))
        assert "2023-06-10" in row
        assert keys(grounder.prepare([user("When was Orion 11 released?")])) == [HISTORY.split(" Orion")[0]]
        assert not grounder.prepare([user("When was Orion 14 released?")]).sources
