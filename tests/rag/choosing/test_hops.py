"""The second search, from what the best passage names."""

import pytest

from rushlight_rag import Grounder, Passage
from rushlight_rag.index.terms import terms
from tests.rag.asking import user
from tests.rag.choosing.preparing import judge_for, keys

FILES = {
    "handbook.txt": "The beekeeping handbook was written by Ilse Varga. It has ninety pages.",
    "Ilse Varga.txt": "She keeps forty hives. She was born in Sopron.",
    "Omar Reyes.txt": "He was born in Cadiz. He mends boats.",
    "roof.txt": "The roof repair is led by Tomas Brandt. It starts in May.",
    "staff.csv": "Name | Phone extension\nAda Nowak | 211\nTomas Brandt | 347\nLi Wei | 118",
    "History.txt": "The mill was founded in 1820.",
    "brochure.txt": "The brochure tells the history of the bakery on Oak Lane.",
}


def ask_files(question, **options):
    """A search by words alone, which gives only what shares the most with the query."""
    searches = []

    def retrieve(query, limit):
        searches.append(query)
        shared = {name: len(set(terms(query)) & set(terms(f"{name} {text}"))) for name, text in FILES.items()}
        return [Passage(FILES[name], name) for name in FILES if shared[name] == max(shared.values())]

    prepared = Grounder(retrieve, **options).prepare([user(question)])
    return [source.title for source in prepared.sources], keys(prepared), searches


@pytest.mark.parametrize(
    ("question", "titles", "key"),
    [
        (
            "Where was the writer of the beekeeping handbook born?",
            ["handbook.txt", "Ilse Varga.txt"],
            "Sopron",
        ),
        ("What is the phone extension of whoever led the roof repair?", ["roof.txt", "staff.csv"], "347"),
    ],
)
def test_a_name_in_the_best_passage_is_searched_with_the_words_left_over(question, titles, key):
    found, lines, searches = ask_files(question)
    assert (found, len(searches)) == (titles, 2)
    assert key in lines[-1]
    assert ask_files(question, top_k=1)[0] == titles[:1]


@pytest.mark.parametrize("rerank", [None, judge_for("sawmill", [])])
@pytest.mark.parametrize(
    ("lead", "other", "title"),
    [
        (
            "The sawmill was lost in the Great flood of Arden.",
            "The mayor was Li Wei.",
            "Great flood of Arden",
        ),
        ("The sawmill was lost in a flood.", "Its mayor Li Wei rebuilt Brandt Works.", "Arden"),
    ],
)
def test_either_passage_may_name_the_other(lead, other, title, rerank):
    passages = [
        Passage(lead, "Brandt Works.txt"),
        Passage("The mayor was Omar Reyes.", "Cadiz.txt", score=0.5),
        Passage(other, f"{title}.txt", score=0.4),
    ]
    grounder = Grounder(lambda query, limit: passages, rerank=rerank)
    assert keys(grounder.prepare([user("Who was mayor when the sawmill was lost?")]))[-1] == other


def test_a_question_that_its_passage_covers_is_searched_once():
    found, _, searches = ask_files("Who has written the beekeeping handbook?")
    assert (found, len(searches)) == (["handbook.txt"], 1)


def test_a_common_word_is_no_name_to_hop_on():
    assert ask_files("When was the bakery in the brochure founded?")[0] == ["brochure.txt"]
