"""Lines come only from the files that the question means."""

from types import SimpleNamespace

import pytest

from rushlight_rag import Grounder, Passage
from rushlight_rag.shelf import ShelvedFile
from tests.rag.asking import user
from tests.rag.choosing.preparing import judge_for, keys


def test_the_least_score_holds_in_a_file_that_is_named_too():
    passages = [Passage("The rent is 700 euros.", "flat.txt", file_id="a", score=0.4)]
    files = [ShelvedFile("a", "flat.txt")]
    shelf = SimpleNamespace(files=lambda: files, unread=list, search=lambda *_: passages)

    def found(least):
        grounder = Grounder(shelf.search, shelf=shelf, min_score=least)
        return len(grounder.prepare([user("What is the rent in flat.txt?")]).sources)

    assert (found(0.3), found(0.5)) == (1, 0)


@pytest.mark.parametrize(
    ("paths", "question", "repeated"),
    [
        (["Mill Lane/lease.md", "Rua Nova/lease.md"], "What is the rent at Rua Nova?", [1]),
        (["log/2029-07-03.md", "log/2029-07-04.md"], "What was the rent on 4 July 2029?", [1]),
        (["Mill Lane/lease.md", "Rua Nova/lease.md"], "What is the rent at Mill Lane and Rua Nova?", [0, 1]),
        (["Mill Lane/lease.md", "Rua Nova/lease.md"], "What is the rent?", [0, 1]),
        (["letter.md", "Rua Nova/lease.md"], "What is the rent at Rua Nova?", [1]),
    ],
)
def test_of_a_series_of_files_only_those_that_the_question_means_are_repeated(paths, question, repeated):
    lines = ["The rent is 875 euros.", "The rent is 610 euros."]
    passages = [Passage(line, path=path, file_id=path) for line, path in zip(lines, paths, strict=True)]
    grounder = Grounder(lambda query, limit: passages, rerank=judge_for("rent", []))
    prepared = grounder.prepare([user(question)])
    assert (sorted(keys(prepared)), len(prepared.sources)) == (sorted(lines[at] for at in repeated), 2)


def test_the_other_days_of_a_diary_are_not_shown():
    days = {"2029-07-04.md": "Picked the cherries.", "2029-07-03.md": "Oiled the hinges."}
    passages = [Passage(text, title=name, file_id=name) for name, text in days.items()]
    prepared = Grounder(lambda query, limit: passages).prepare([user("What did I do on 4 July 2029?")])
    assert [source.text for source in prepared.sources] == ["Picked the cherries."]


@pytest.mark.parametrize("rerank", [None, judge_for("kilos", [])])
def test_a_follow_up_is_declined_when_a_retriever_gives_only_blank_passages(rerank):
    grounder = Grounder(lambda query, limit: [Passage(" ", title="pump.txt")], rerank=rerank)
    said = [
        user("How heavy is the pump?"),
        {"role": "assistant", "content": "Nine."},
        user("And its colour?"),
    ]
    assert grounder.prepare(said).fixed_answer == Grounder.no_match_answer


def test_a_named_file_is_the_only_source_though_the_retriever_gives_no_ids():
    texts = {
        "lease.txt": "The rent is due monthly.",
        "pets.txt": "Cats sleep.",
        "shop.txt": "The rent is 900.",
    }
    passages = [Passage(text, title=title) for title, text in texts.items()]
    grounder = Grounder(lambda query, limit: passages[:limit], top_k=2, rerank=judge_for("900", []))
    sources = grounder.prepare([user("What is the rent in lease.txt?")]).sources
    assert [source.title for source in sources] == ["lease.txt"]


@pytest.mark.parametrize("rerank", [None, judge_for("Varga", [])])
def test_another_day_that_only_the_second_search_finds_is_not_repeated(rerank):
    days = {"2029-07-04.md": "Met with Ilse Varga.", "2029-07-03.md": "Sold honey jars to Ilse Varga."}
    meant, other = (Passage(text, title=name, file_id=name) for name, text in days.items())
    grounder = Grounder(lambda query, limit: [other if "Varga" in query else meant], rerank=rerank)
    prepared = grounder.prepare([user("Who was sold honey jars on 4 July 2029?")])
    assert {source.text for source in prepared.sources} == set(days.values())
    assert other.text not in keys(prepared)
