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


OFFICE = "The canteen has a boiler. Soup costs 3 euros in the canteen. The boiler's service code is VB-2210."


def warned_of(question, answer, **judges):
    grounder = Grounder(lambda query, limit: [Passage(OFFICE)], **judges)
    given = grounder.answer([{"role": "user", "content": question}], lambda _: answer)
    assert bool(given.citations) == (given.text == answer)
    return [words for span in given.unsupported for words in span.words]


@pytest.mark.parametrize(
    ("question", "answer", "figure"),
    [
        ("How much does a coffee cost in the canteen?", "A coffee costs 3 euros in the canteen.", "3 euros"),
        ("What is the boiler's serial number?", "The boiler's serial number is VB-2210.", "VB-2210"),
    ],
)
def test_a_figure_does_not_stand_in_for_that_of_a_thing_in_no_source(question, answer, figure):
    assert warned_of(question, answer) == [figure]
    assert warned_of(question, figure, extract=lambda *_: [(figure, 0.01), ("", 0.99)]) == [figure]
    for silent_on_no_answer in ([], [(figure, 1.0)]):
        assert warned_of(question, answer, extract=lambda *_, found=silent_on_no_answer: found) == [figure]
    # Only a model can tell that the other word is a synonym.
    assert warned_of(question, answer, extract=lambda *_: [(figure, 0.9), ("", 0.1)]) == []
    assert warned_of(question, answer, rerank=lambda *_: 7.0) == []


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the price of soup?", "The price of soup is 3 euros."),
        ("How much is a bowl of soup?", "A bowl of soup costs 3 euros."),
        ("Which code identifies the boiler?", "The code that identifies the boiler is VB-2210."),
    ],
)
def test_other_words_for_the_same_thing_need_no_model(question, answer):
    assert warned_of(question, answer) == []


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


DELAY = "When delay is larger than 2147483647 or less than 1, the delay will be set to 1."
POST = "A parcel of up to 2 kg costs 4 euros. A parcel of over 2 kg costs 6 euros."


@pytest.mark.parametrize(
    ("source", "question", "answer", "is_cited"),
    [
        (
            DELAY,
            "What if I pass a delay of 0?",
            "If you pass a delay of 0, the delay will be set to 1.",
            True,
        ),
        (
            DELAY,
            "What if I pass a delay of 7?",
            "If you pass a delay of 7, the delay will be set to 1.",
            False,
        ),
        (DELAY, "What if I pass a small delay?", "If you pass a delay of 0, it will be set to 1.", False),
        (POST, "What does a parcel of 3 kg cost?", "A parcel of 3 kg costs 6 euros.", True),
        (POST, "What does a parcel of 3 kg cost?", "A parcel of 3 kg costs 4 euros.", False),
        (POST, "What does a parcel of 3 lb cost?", "A parcel of 3 lb costs 6 euros.", False),
        (POST, "Is the limit for a parcel 3 kg?", "Yes, the limit for a parcel is 3 kg.", False),
        (POST.replace(". A", ", and a"), "What does 3 kg cost?", "A parcel of 3 kg costs 4 euros.", False),
        (
            "A parcel of no more than 2 kg costs 4 euros.",
            "What does 3 kg cost?",
            "3 kg costs 4 euros.",
            False,
        ),
    ],
)
def test_the_questions_own_figure_may_lie_in_a_rules_range(source, question, answer, is_cited):
    grounder = Grounder(lambda query, limit: [Passage(source)])
    given = grounder.answer([{"role": "user", "content": question}], lambda _: answer)
    assert (bool(given.citations), given.text == answer) == (is_cited, is_cited)
