"""A figure that has the source's digits, and still says something else."""

import pytest

from rushlight_rag import Grounder, Passage


@pytest.mark.parametrize(
    ("form", "stated", "honest", "false"),
    [
        ("The pump works at {}.", "-20 °C", ["-20°C", "minus 20 degrees"], ["20 °C", "-20 °F"]),
        ("The pump works at {}.", "10-20 °C", ["20 °C"], ["-20 °C"]),
        ("The pump weighs {}.", "12 kg", ["12 kilos"], ["12 pounds", "12 tonnes"]),
        ("The pump costs {}.", "£1,960", ["1960 pounds"], ["£1,960 million"]),
        ("The pump earned {}.", "4.2 million euros", ["€4,200,000"], ["4.2 euros"]),
        ("Die Pumpe kostet {}.", "1.500 Euro", ["1500 €"], ["1,50 Euro"]),
        ("The pump starts at {}.", "9 am", ["9:00", "9 a.m"], ["9 pm"]),
        ("The pump needs {}.", "version 2.10", ["2.10"], ["version 2.1"]),
        ("The pump reports to {}.", "help@acme.com", ["help@acme.com"], ["sales@acme.com", "help@acme.org"]),
    ],
)
def test_only_the_same_value_is_cited(form, stated, honest, false):
    grounder = Grounder(lambda query, limit: [Passage(form.format(stated), title="pump.txt")])
    prepared = grounder.prepare([{"role": "user", "content": form.format("what").replace(".", "?")}])
    assert [each for each in honest + false if grounder.cite(prepared, form.format(each)).attached] == honest


@pytest.mark.parametrize(
    "answer",
    [
        "The cost of a support contract is not specified in the sources.",
        "The provided text does not mention the cost of a support contract.",
    ],
)
def test_a_models_own_decline_is_neither_cited_nor_warned_of(answer):
    grounder = Grounder(lambda query, limit: [Passage("The sources come with no support contract.")])
    given = grounder.answer([{"role": "user", "content": "What does support cost?"}], lambda _: answer)
    assert (given.text, given.citations, given.unsupported) == (answer, (), ())
