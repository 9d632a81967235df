"""How an answer is tied to its sources, and what a client that shows only text is told."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rushlight_rag import Grounder, Passage
from rushlight_rag.ground.answer import statements
from rushlight_rag.sentences import split_sentences
from tests.rag.asking import user

GROUNDER = Grounder(
    lambda query, limit: [
        Passage(
            "The pump is made in Porto. The warranty lasts two years.", "pump.pdf", heading="Terms", page=2
        ),
        Passage("Gaskets cost 12 euros. Hoses are sold by the metre.[1]", "parts.txt"),
    ]
)
ASKED = [user("Describe where the pump comes from, its warranty, gaskets and hoses")]
PREPARED = GROUNDER.prepare(ASKED)
PUMP, PARTS = (
    next(s.number for s in PREPARED.sources if s.title == title) for title in ("pump.pdf", "parts.txt")
)


def cited(answer, **options):
    return [
        (answer[c.start_index : c.end_index], c.source.number, c.method)
        for c in GROUNDER.cite(PREPARED, answer, **options).attached
    ]


def delivered(*pieces, **options):
    delivery = replace(GROUNDER, **options).deliver(PREPARED)
    return "".join([*map(delivery.feed, pieces), delivery.finish()]), delivery.citations


def test_the_sources_are_numbered_as_these_tests_suppose():
    assert (PUMP, PARTS) == (1, 2)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("😀 From Porto [1].", [("[1]", 1)]),
        ("From Porto, with gaskets at 12 euros.[1][2]", [("[1]", 1), ("[2]", 2)]),
        ("From Porto, with gaskets at 12 euros [1, 2].", [("[1, 2]", 1), ("[1, 2]", 2)]),
        ("From Porto [1, 2].", [("[1, 2]", 1)]),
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
    assert delivered(answer)[0] == answer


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
    prepared = GROUNDER.prepare([user("In which coastal city does this appliance, the pump, get assembled?")])
    quotes = [citation.quote for citation in GROUNDER.cite(prepared, answer).attached]
    assert quotes == ["The pump is made in Porto."] * is_cited


def test_in_json_an_array_is_not_a_marker_and_a_key_not_a_name():
    answer = '{"Gasket Prices": [12], "Currency": "euros"}'
    assert cited(answer, markers=False) == [(answer, 2, "attributed")]


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("It lasts five years [1].", "It lasts five years [?]."),
        (
            "According to [1], it is from Lisbon. From Porto [1].",
            "According to [?], it is from Lisbon. From Porto [1].",
        ),
        (
            "It lasts five years. [1] Gaskets cost 12 euros. [2]",
            "It lasts five years. [?] Gaskets cost 12 euros. [2]",
        ),
        ("It lasts five years.\n\nSource: [1] pump.pdf", "It lasts five years.\n\nSource: [?] pump.pdf"),
        ("It lasts five years [7].", "It lasts five years [?]."),
        ("Bananas ripen quickly [1].", "Bananas ripen quickly [?]."),
        ("保修期是五年[1]。好。", "保修期是五年[?]。好。"),
        ("Gaskets cost 12 euros [1].", "Gaskets cost 12 euros [2]."),
        ("From Porto [1, 2].", "From Porto [1]."),
        ("From Porto.[1][2]", "From Porto.[1]"),
        ("It takes five values in [0, 1] and `a[1]`.", None),
        ("```\nfive = a[1]\n```", None),
        ("An open [1", None),
    ],
)
def test_no_marker_goes_out_that_its_source_has_not_earned(written, sent):
    assert delivered(*written, append_warning=False)[0] == (sent or written)


def test_only_a_marker_waits_and_only_for_the_end_of_its_sentence():
    delivery = GROUNDER.deliver(PREPARED)
    pieces = ["From", " Porto", " [", "1]", ".", " Gaskets", " cost", " 12"]
    assert list(map(delivery.feed, pieces)) == ["From", " Porto", " ", "", "", "", "[1]. Gaskets cost", " 12"]


def test_the_text_ends_with_what_is_not_confirmed_and_on_request_with_the_cited_sources():
    written = "The pump is made in Porto. Gaskets cost 15 euros [2]."

    answer = replace(GROUNDER, append_sources=True).answer(ASKED, lambda messages: written)

    assert answer.text == (
        "The pump is made in Porto. Gaskets cost 15 euros [?].\n\n"
        "Not confirmed by the sources: “15 euros”\n\n"
        "Sources:\n- [1] pump.pdf, page 2, Terms: “The pump is made in Porto.”"
    )
    (span,) = answer.unsupported
    assert answer.text[span.start_index : span.end_index] == "Gaskets cost 15 euros [?]."
    assert span.reason == "The sources do not have “15 euros”."
    _, remembered, _ = GROUNDER.prepare(
        [*ASKED, {"role": "assistant", "content": answer.text}, *ASKED]
    ).messages
    assert remembered["content"] == "The pump is made in Porto. Gaskets cost 15 euros."


def test_an_appended_name_or_quote_stays_text_on_its_line():
    passage = Passage("It costs 9 euros ![x](http://a.test/) <img src=b>.", title="a\n- [2] b.txt")
    grounder = Grounder(lambda query, limit: [passage], append_sources=True)
    text = grounder.answer([user("What does it cost?")], lambda messages: "9 euros.").text
    assert text.splitlines()[3:] == [
        r"- [1] a - [2] b.txt: “It costs 9 euros ![x]\(http://a.test/) \<img src=b>.”"
    ]


def test_what_a_tool_said_is_not_cited_and_not_warned_of():
    called = [*ASKED, {"role": "assistant", "content": None}, {"role": "tool", "content": "stock: 340"}]
    answer = GROUNDER.answer(called, lambda messages: "We have 340 gaskets.")
    assert (answer.text, answer.citations) == ("We have 340 gaskets.", ())


@pytest.mark.parametrize("written", ['{"years": [1], "city": "Lisbon"}', ' [ {"a": [1], "b": 77}]'])
def test_json_that_was_asked_for_in_words_stays_as_it_is(written):
    text, found = delivered(*written, append_sources=True)
    assert (json.loads(text), len(found.unsupported)) == (json.loads(written), 1)


def test_a_figure_that_the_cap_cut_off_is_not_held_against_the_answer():
    delivery = GROUNDER.deliver(PREPARED)
    assert delivery.feed("Gaskets cost 1") + delivery.finish(is_cut_short=True) == "Gaskets cost 1"
    assert delivery.citations.unsupported == ()


PARTS_OF_ANSWERS = [
    "Porto",
    "Lisbon",
    " 12 euros",
    " 9",
    ". ",
    ".",
    "\n",
    "[1]",
    "[2, 9]",
    "[",
    "(",
    "`",
    "```",
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*PARTS_OF_ANSWERS, "😀", "。", " ", "Dr. ", "the "]), max_size=16))
def test_the_stream_equals_the_whole_and_spans_and_quotes_lie_in_their_texts(parts):
    answer, found = delivered("".join(parts), append_warning=False)
    assert delivered(*"".join(parts), append_warning=False) == (answer, found)
    for citation in found.attached:
        assert 0 <= citation.start_index < citation.end_index <= len(answer)
        assert citation.quote in citation.source.text
        assert not any(
            span.start_index <= citation.start_index < span.end_index for span in found.unsupported
        )
        if citation.method == "marker":
            assert citation.source.number in json.loads(answer[citation.start_index : citation.end_index])


@pytest.mark.parametrize("pieces", [["From", " Porto", " [1]", ". "], [" word", ".", " [1]"], ["[1]"]])
def test_a_long_line_is_not_read_again_for_every_piece(pieces, monkeypatch):
    read = []
    monkeypatch.setattr(
        statements, "split_sentences", lambda text: read.append(text) or split_sentences(text)
    )
    text, _ = delivered(*pieces * 600, append_warning=False)
    assert sum(map(len, read)) < 40 * len(text)
