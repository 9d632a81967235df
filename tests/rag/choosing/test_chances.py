"""What settles it between lines that the cross-encoder finds alike, and what it is asked."""

import pytest

from rushlight_rag import Grounder, Passage
from tests.rag.asking import user
from tests.rag.choosing.preparing import MANUAL, judge_for, keys
from tests.rag.test_conversation import talk

SHED, BARN = "The pump is kept in the shed.", "The pump is kept in the barn."


def keys_of(passages, messages):
    return keys(Grounder(lambda query, limit: passages, rerank=judge_for("", [])).prepare(messages))


@pytest.mark.parametrize(("first", "second", "key"), [(0.4, 0.7, BARN), (0.7, 0.4, SHED)])
def test_a_line_of_a_nearer_passage_is_preferred(first, second, key):
    passages = [Passage(SHED, similarity=first), Passage(BARN, similarity=second)]
    assert keys_of(passages, [user("Where is the pump kept?")]) == [key]


def test_a_line_whose_passage_has_the_rest_of_the_question_is_preferred():
    passages = [Passage(SHED), Passage(f"{BARN} Frost is hard. Winter is long.")]
    assert keys_of(passages, [user("Where is the pump kept in winter frost?")])[0] == BARN


def test_a_line_with_a_follow_ups_own_words_is_preferred_to_one_with_the_earlier_ones():
    own = "Spares are cheap."
    passage = Passage(
        f"The garden pump is made in Porto, with a steel casing, a long hose and brass taps. {own}"
    )
    said = talk("Where is the garden pump made?", "Porto.", "And its spares?")
    assert keys_of([passage], said) == [own]


@pytest.mark.parametrize(
    ("follow_up", "is_alone"),
    [
        ("Do gaskets ship in pairs?", True),
        ("And do gaskets ship in pairs?", False),
        ("Do its gaskets ship in pairs?", False),
        ("What about the gaskets?", False),
        ("Are there gaskets?", False),
    ],
)
def test_the_cross_encoder_is_asked_a_follow_up_alone_if_it_stands_alone(follow_up, is_alone):
    asked = set()
    grounder = Grounder(lambda query, limit: [Passage(MANUAL)], rerank=lambda query, _: asked.add(query) or 0)
    prepared = grounder.prepare(talk("Where is the pump made?", "Porto.", follow_up))
    assert prepared.query != follow_up
    assert asked == {follow_up if is_alone else prepared.query}
