"""A number that belongs to a name, as in Orion 14."""

import pytest

from rushlight_rag import Grounder, Passage
from tests.rag.asking import user
from tests.rag.test_support import faults

ORION = "Orion 11.0 was released August 14th, 2021. Orion 10.0 was released July 6th, 2019."
DAY = "August 14th, 2021"


@pytest.mark.parametrize(
    ("name", "passages"),
    [
        ("Orion 14", [ORION]),
        ("orion 14", [ORION]),
        ("Orion version 14", [ORION]),
        ("Orion 14", [f"Orion was released {DAY}."]),
        ("Orion 4.12", [Passage(ORION, heading="History > 4.12 The 11.x releases")]),
        ("Orion 12", [ORION, "The Orion team met at the 12th conference."]),
        ("Orion 12", [ORION, "Orion comes with Vega 12, and takes 12 minutes to install."]),
        ("Orion 3.1", [f"Orion 3.10 was released {DAY}."]),
    ],
)
def test_a_number_of_something_else_is_not_the_names(name, passages):
    assert faults(f"When was {name} released?", f"{name} was released on {DAY}.", *passages) == [name]


@pytest.mark.parametrize("answer", ["Orion 12 was released on {}.", "It was released on {}.", "{}"])
def test_the_date_of_another_number_is_about_something_else(answer):
    passages = [ORION, "Work on Orion 12 has begun."]
    assert faults("When was Orion 12 released?", answer.format(DAY), *passages) == [DAY]
    assert faults("When was Orion 11 released?", answer.replace("12", "11").format(DAY), *passages) == []


def test_the_text_warns_of_it():
    grounder = Grounder(lambda query, limit: [Passage(ORION)])
    given = grounder.answer([user("When was Orion 14 released?")], lambda _: f"Orion 14 came out on {DAY}.")
    assert not given.citations
    assert given.text.endswith("Not confirmed by the sources: “Orion 14”")


@pytest.mark.parametrize(
    ("answer", "passage"),
    [
        ("Flat 3 costs 900 euros.", "Flat 2 costs 800 euros. Flat 3 costs 900 euros."),
        ("Flat 3 costs 900 euros.", "Flat 2 is let. Flat Type 3 costs 900 euros."),
        ("Flat 3 costs 900 euros.", "Flat 2 and 3 cost 900 euros each."),
        ("Flat 3 costs 900 euros.", "Flat 2 is let. The 3rd flat costs 900 euros."),
        ("Flat 3 costs 900 euros.", "Flat | Costs\n2 | 800 euros\n3 | 900 euros"),
        ("Flat 3 costs 900 euros.", Passage("Unlike Flat 2, it costs 900 euros.", heading="Flat 3")),
        ("Flat 3 costs 900 euros.", "Flat 3 is free. The flat costs 900 euros, with the use of Flat 2."),
        (
            "Section 4.12 says that a flat costs 900 euros.",
            Passage("A flat costs 900 euros.", heading="4.12 Rent"),
        ),
    ],
)
def test_the_source_may_number_it_in_another_way(answer, passage):
    assert faults("What does the flat cost?", answer, passage) == []
