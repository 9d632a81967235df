"""How an answer is tied to its sources."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rushlight_rag import Grounder, Passage

GROUNDER = Grounder(
    lambda query, limit: [
        Passage("The pump is made in Porto. The warranty lasts two years."),
        Passage("Gaskets cost 12 euros. Hoses are sold by the metre.[1]"),
    ]
)
PREPARED = GROUNDER.prepare([{"role": "user", "content": "Summarise where the pump comes from"}])


def cited(answer, **options):
    return [
        (answer[c.start_index : c.end_index], c.source.number, c.method)
        for c in GROUNDER.cite(PREPARED, answer, **options).attached
    ]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("😀 From Porto [1].", [("[1]", 1)]),
        ("From Porto.[1][2]", [("[1]", 1), ("[2]", 2)]),
        ("From Porto [1, 2].", [("[1, 2]", 1), ("[1, 2]", 2)]),
        ("[2] Gaskets cost 12 euros.", [("[2]", 2)]),
        ("From Porto. [1] Gaskets cost 12 euros. [2]", [("[1]", 1), ("[2]", 2)]),
        ("Try `a[1]` or ``b[2]``.", []),
        ("```\na[1]\n```\nSee [2]", [("[2]", 2)]),
        ("```\nunclosed[1]", []),
        ("See [1](https://example.com).", []),
    ],
)
def test_markers(answer, expected):
    assert cited(answer) == [(*each, "marker") for each in expected]


def test_a_marker_quotes_the_sentence_that_it_follows():
    citations = GROUNDER.cite(PREPARED, "It is from Porto. [1] You get two years of warranty [1].").attached
    assert [c.quote for c in citations] == ["The pump is made in Porto.", "The warranty lasts two years."]


def test_an_unknown_number_is_counted_and_its_sentence_attributed():
    answer = "Gaskets cost 12 euros [7][0]."
    assert GROUNDER.cite(PREPARED, answer).unresolved == 2
    assert cited(answer) == [(answer, 2, "attributed")]


def test_a_footnote_copied_from_a_source_is_not_a_marker():
    answer = "Hoses are sold by the metre.[1]"
    assert cited(answer) == [(answer, 2, "attributed")]


def test_unmarked_sentences_are_attributed_only_on_a_strong_match():
    answer = (
        "Porto. Bananas ripen quickly near a pump. A gasket costs 12 euros. I do not know about the pump."
    )
    assert cited(answer) == [("Porto.", 1, "attributed"), ("A gasket costs 12 euros.", 2, "attributed")]


@pytest.mark.parametrize(
    ("answer", "is_cited"),
    [
        ("The coastal city in which this appliance gets assembled is Porto.", True),
        ("The pump is made in Porto, like many other things.", True),
        ("The coastal city in which this appliance gets assembled is Lisbon.", False),
        ("I cannot tell in which coastal city the pump gets assembled.", False),
    ],
)
def test_a_sentence_that_repeats_the_question_is_judged_by_what_it_adds(answer, is_cited):
    question = "In which coastal city does this appliance, the pump, get assembled?"
    prepared = GROUNDER.prepare([{"role": "user", "content": question}])
    quotes = [citation.quote for citation in GROUNDER.cite(prepared, answer).attached]
    assert quotes == ["The pump is made in Porto."] * is_cited


def test_an_array_in_json_is_not_a_marker():
    answer = '{"gaskets": [2], "euros": 12}'
    assert cited(answer, markers=False) == [(answer, 2, "attributed")]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(
        st.sampled_from(["Porto", "euros", ". ", "\n", "[1]", "[2, 9]", "[", "`", "```", "😀", "。", " "])
    )
)
def test_spans_lie_in_the_answer_and_quotes_in_their_source(parts):
    answer = "".join(parts)
    for citation in GROUNDER.cite(PREPARED, answer).attached:
        assert 0 <= citation.start_index < citation.end_index <= len(answer)
        assert citation.quote in citation.source.text
        if citation.method == "marker":
            assert answer[citation.start_index : citation.end_index] in ("[1]", "[2, 9]")
