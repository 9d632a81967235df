"""Answers that the sources bear out, and that are still no answer to the question."""

import pytest

from rushlight_rag import Grounder, Passage
from tests.rag.asking import user
from tests.rag.test_support import judged

PUMP = (
    "The pump was designed by Ines Duarte in Porto. The pump was sold by Tom Reeve after the flood. "
    "The pump has two valves. The valves of the pump run for 80 minutes."
)


def reasons(question, answer, text=PUMP, extract=None):
    grounder = Grounder(lambda query, limit: [Passage(text)], extract=extract)
    given = grounder.answer([user(question)], lambda messages: answer)
    assert (given.text, bool(given.citations)) == (answer, not given.unsupported)
    return " ".join(span.reason for span in given.unsupported)


@pytest.mark.parametrize(
    ("question", "right", "wrong", "reason"),
    [
        ("When was the pump sold?", "It was sold after the flood.", "It was sold by Tom Reeve.", "a time"),
        ("How many valves has the pump?", "It has two valves.", "The valves run for 80 minutes.", "a number"),
        (
            "How many minutes do valves run?",
            "They run 80 minutes.",
            "The valves of the pump run.",
            "a number",
        ),
        ("The pump was sold. Who sold it?", "Tom Reeve sold it.", "The pump was sold.", "repeats"),
        ("Who sold the pump?", "Tom Reeve sold it.", "The passage states that the pump was sold.", "repeats"),
    ],
)
def test_an_answer_must_give_the_kind_of_thing_that_was_asked_for(question, right, wrong, reason):
    assert reasons(question, right) == ""
    assert reason in reasons(question, wrong)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("When does the alarm sound?", "The alarm sounds in a fire."),
        ("How many colours are there?", "The colours are red and blue."),
        ("How many pumps failed?", "60% of pumps failed."),
        ("How many keys are there?", "There are several keys."),
        ("There is a pump and a fan. Which is louder?", "The pump is louder."),
        ("When was the pump sold?", "Die Pumpe wurde nach der Flut verkauft, und sie ist nicht hier."),
    ],
)
def test_a_condition_a_list_a_choice_or_another_language_is_an_answer(question, answer):
    assert reasons(question, answer, f"{answer} The pump was sold.") == ""


@pytest.mark.parametrize(
    ("question", "answer", "found", "is_doubted"),
    [
        (
            "Who made the pump?",
            "The pump was sold by Tom Reeve.",
            [("Ines Duarte", 0.6), ("Duarte", 0.395), ("Tom", 0.005)],
            True,
        ),
        (
            "Who made the pump?",
            "The pump was sold by Tom Reeve.",
            [("Ines Duarte", 0.7), ("Tom", 0.3)],
            False,
        ),
        ("Who made the pump?", "The pump was sold by Tom Reeve.", [("Ines", 0.95), ("Tom", 0.05)], True),
        ("Who made the pump?", "The pump was sold by Tom Reeve.", [("Ines", 0.6), ("Porto", 0.4)], True),
        ("Who made the pump?", "The pump was sold by Tom Reeve.", [], False),
        ("Who made the pump?", "The pump was designed by Duarte.", [("Ines Duarte in Porto", 1)], False),
        ("How many valves has the pump?", "The pump has 2 valves.", [("two", 1)], False),
        ("Who sold it, Ines Duarte or Tom Reeve?", "It was sold by Tom Reeve.", [("Porto", 1)], False),
        ("Was the pump sold?", "The pump was sold by Tom Reeve.", [("Porto", 1)], False),
        ("Why was the pump sold?", "The pump was sold after the flood.", [("Porto", 1)], False),
        ("What has the pump?", "- The pump has two valves.", [("Porto", 1)], False),
        ("What has the pump?", "1. The pump has two valves.", [("Porto", 1)], False),
        ("Describe the pump.", "The pump has two valves.", [("Porto", 1)], False),
    ],
)
def test_an_extractor_must_give_the_answer_some_chance(question, answer, found, is_doubted):
    assert ("second reading" in reasons(question, answer, extract=lambda *_: found)) == is_doubted


@pytest.mark.parametrize(
    ("question", "answer", "text"),
    [
        ("Где собирают насос?", "Насос собирают в Твери.", "Насос собирают в Твери."),
        ("What is the price of a pump?", "The price of a pump is 90.", "Item | Price\nPump | 90\nFan | 30"),
    ],
)
def test_an_extractor_is_not_asked_about_a_table_or_another_language(question, answer, text):
    assert reasons(question, answer, text, lambda *_: [("other", 1)]) == ""


@pytest.mark.parametrize(("in_quote", "is_doubted"), [([("Tom Reeve", 1)], False), ([("", 1)], True)])
def test_an_answer_that_loses_to_another_line_stands_if_its_own_line_gives_it(in_quote, is_doubted):
    def extract(question, text):
        return [("Ines Duarte", 1), ("", 0)] if "Ines" in text else in_quote

    assert bool(reasons("Who traded the pump?", "It was sold by Tom Reeve.", extract=extract)) == is_doubted


@pytest.mark.parametrize("collect", [list, iter])
@pytest.mark.parametrize(("name", "is_doubted"), [("Ines Duarte", True), ("Tom Reeve", False)])
def test_an_extractor_that_always_answers_is_judged_by_its_reading_of_all_the_sources(
    name, is_doubted, collect
):
    def extract(question, text):
        return collect([(name if name in text else "Tom Reeve", 1)])

    assert bool(reasons("Who traded the pump?", "It was sold by Tom Reeve.", extract=extract)) == is_doubted


@pytest.mark.parametrize(("logit", "is_cited"), [(8.0, False), (-1.0, True)])
def test_no_answer_in_a_line_counts_for_more_when_the_line_has_the_questions_words(logit, is_cited):
    grounder = Grounder(
        lambda query, limit: [Passage(PUMP)],
        rerank=lambda *_: logit,
        extract=lambda *_: [("Tom Reeve", 0.01), ("flood", 0.01), ("", 0.98)],
    )
    given = grounder.answer([user("Who bought the pump?")], lambda messages: "It was sold by Tom Reeve.")
    assert bool(given.citations) == is_cited


KETTLE = Passage("The Kestrel kettle holds 1.7 litres. It is made in Porto.", title="kettle.md")
TOASTER = Passage("The Heron toaster has four slots. It is made in Leeds.", title="toaster.md")
KITCHEN = Passage("The kitchen has a kettle.", title="kitchen.md")


@pytest.mark.parametrize(
    ("question", "answer", "reason"),
    [
        ("How many litres does the toaster hold?", "The Kestrel kettle holds 1.7 litres.", "toaster.md"),
        ("Where is the toaster made?", "The Kestrel kettle is made in Porto.", "toaster.md"),
        ("How many litres does the kettle hold?", "The Heron toaster has four slots.", "number of litres"),
        (
            "According to toaster.md, how many litres does the kettle hold?",
            "The Heron toaster has four slots.",
            "number of litres",
        ),
        ("How many litres does the kettle hold?", "The Kestrel kettle holds 1.7 litres.", None),
        ("How many slots has the toaster?", "The Heron toaster has four slots.", None),
        ("What holds water, unlike the toaster?", "The Kestrel kettle holds 1.7 litres.", None),
        ("Which holds more, the kettle or the toaster?", "The Kestrel kettle holds 1.7 litres.", None),
        ("What in the kitchen holds water?", "The Kestrel kettle holds 1.7 litres.", None),
    ],
)
def test_a_true_sentence_on_another_thing_is_no_answer(question, answer, reason):
    found = judged(question, answer, KETTLE, TOASTER, KITCHEN)
    assert bool(found.attached) == (reason is None)
    assert [(reason in span.reason, span.words) for span in found.unsupported] == [(True, ())] * bool(reason)


@pytest.mark.parametrize("amount", ["3 decades", "30", "three working years"])
def test_an_amount_may_be_in_another_unit_or_in_none(amount):
    answer = f"The pump lasts {amount}."
    assert reasons("How many years does the pump last?", answer, answer) == ""
