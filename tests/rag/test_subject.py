"""Which files a talk is on, and when it leaves them, over a retriever whose cosines are given."""

import pytest

from rushlight_rag import Grounder, Passage
from rushlight_rag.index.terms import terms
from tests.rag.test_conversation import shown, talk

NO_MATCH = Grounder.no_match_answer
HIRE = ["What does it cost to hire Gannet?", "106 euros a day."]
GANNET = "The boat Gannet. Hire costs 106 euros a day. The deposit is 506 euros. The tank holds 66 litres."


def passage(file, text, similarity=None):
    return Passage(text, file, file_id=file, similarity=similarity)


def over(*passages, **options):
    """Those with most of the query's words come first."""

    def retrieve(query, limit):
        return sorted(passages, key=lambda p: -len(set(terms(query)) & set(terms(p.text))))[:limit]

    return Grounder(retrieve, **options)


@pytest.mark.parametrize(
    ("no_match_answer", "reply"),
    [
        (NO_MATCH, NO_MATCH),
        (NO_MATCH, f"{NO_MATCH} No file mentions Carmen."),
        (f"{NO_MATCH} 2 files are still being read.", f"{NO_MATCH} 3 files are still being read."),
        ("Dazu steht nichts in den Akten.", "Dazu steht nichts in den Akten."),
    ],
    ids=["usual", "with a reason", "with a note that changes", "the caller's own"],
)
def test_a_declined_exchange_is_kept_out_of_the_query(no_match_answer, reply):
    grounder = over(passage("a", GANNET), no_match_answer=no_match_answer)
    query = grounder.prepare(talk(*HIRE, "Who wrote Carmen?", reply, "Is it new?")).query
    assert query.splitlines() == [*HIRE, "Is it new?"]


def test_an_empty_no_match_answer_does_not_make_every_exchange_a_declined_one():
    grounder = over(passage("a", GANNET), no_match_answer="")
    assert HIRE[1] in grounder.prepare(talk(*HIRE, "Is it new?")).query


def test_a_declined_exchange_does_not_move_the_subject():
    grounder = over(passage("a", GANNET), passage("b", "The boat Heron. The deposit is 507 euros."))
    assert shown(grounder, *HIRE, "Who built Heron?", NO_MATCH, "What is the deposit?") == ["a"]


def test_the_subject_is_the_file_with_the_words_in_one_passage():
    scattered = ["The ferry is blue.", "Winter is mild.", "Tickets are sold here.", "A timetable hangs here."]
    grounder = over(
        *(passage("almanac", text) for text in scattered),
        passage("crossing", "In winter, ferry tickets are 4 euros."),
    )
    said = ["Is there a winter timetable for ferry tickets?", "Yes.", "Why?"]
    assert shown(grounder, *said) == ["crossing"]


@pytest.mark.parametrize(
    "exchange",
    [
        ("Does it have a mast?", "No."),
        ("How many are rigged?", "Four."),
        ("In which port does it lie?", "Kiel."),
    ],
)
def test_an_answer_that_is_no_sign_of_another_file_does_not_move_the_subject(exchange):
    other = (
        "The boat with no mast may lie in the port of Kiel. Four masts are rigged. The deposit is 9 euros."
    )
    grounder = over(passage("a", f"{GANNET} It sails from Kiel."), passage("b", other))
    assert shown(grounder, *HIRE, *exchange, "What is its deposit?") == ["a"]


@pytest.mark.parametrize(
    ("answer", "file"),
    [
        ("The harbour office refunds it by bank transfer within ten days.", "b"),
        ("The harbour.", "a"),
        ("A pigeon brings golden coins from the harbour every spring.", "a"),
    ],
)
def test_a_long_answer_moves_the_subject_to_a_file_that_bears_it_out(answer, file):
    refunds = "The harbour office refunds a deposit by bank transfer within ten days."
    grounder = over(passage("a", GANNET), passage("b", refunds))
    assert shown(grounder, *HIRE, "What about the deposit?", answer, "Why?") == [file]


@pytest.mark.parametrize(
    ("question", "other"),
    [
        ("And the tank gauge?", "A tank gauge hangs by the pump."),
        ("How many litres does the tank hold?", "The tank by the pump holds 900 litres."),
    ],
)
@pytest.mark.parametrize(("similarity", "leaves"), [(0.42, False), (0.85, True)])
def test_only_a_clearly_nearer_passage_leads_away_from_the_subject(question, other, similarity, leaves):
    grounder = over(passage("a", GANNET, 0.4), passage("b", other, similarity))
    assert (grounder.prepare(talk(*HIRE, question)).query == question) == leaves


@pytest.mark.parametrize(("word", "stays"), [("depsoit", True), ("quasar", False)])
def test_a_typo_stays_on_the_subject_as_an_unknown_word_does_not(word, stays):
    prepared = over(passage("a", GANNET, 0.1)).prepare(talk(*HIRE, f"What is the {word}?"))
    assert ("Gannet" in prepared.query, bool(prepared.sources)) == (stays, stays)


@pytest.mark.parametrize(
    ("ending", "leaves"),
    [("this year", True), ("this week", True), ("this morning", True), ("for this", False)],
)
def test_this_year_is_no_pronoun(ending, leaves):
    grounder = over(passage("a", GANNET), passage("b", "The regatta is on 9 June."))
    question = f"When is the regatta {ending}?"
    assert (grounder.prepare(talk(*HIRE, question)).query == question) == leaves


def test_this_is_a_pronoun_before_a_word_that_only_begins_like_a_period():
    assert "Gannet" in over(passage("a", GANNET)).prepare(talk(*HIRE, "Is this monthly, or weekly?")).query


def test_a_long_file_leaves_a_place_for_another_with_words_that_it_lacks():
    log = [passage("a", f"Hire of Gannet for day {number} cost 106 euros.") for number in range(8)]
    grounder = over(*log, passage("b", "Diesel for Gannet is at the pump."))
    assert "b" in shown(grounder, *HIRE, "Does it burn diesel?")


GOODS = {
    "kettle.md": "The Kestrel kettle holds 1.7 litres. It is made in Porto.",
    "toaster.md": "The Heron toaster has four slots. It is made in Leeds.",
    "fees.md": "The fee is 9 euros for adults. The fee is 4 euros for children. The fee is lower in winter.",
    "miete.md": "Die Miete für die Garage beträgt 60 Euro. Die Miete für die Wohnung beträgt 900 Euro.",
    "import.md": "To read an SPSS file, call read.spss. To read a Stata file, call read.dta.",
}
KETTLE = ["Where is the Kestrel kettle made?", "In Porto."]
FEE = ["What is the fee for adults?", "9 euros."]


@pytest.mark.parametrize(
    ("texts", "again"),
    [
        ([*KETTLE, "And the Heron toaster?"], "Where is the Heron toaster made?"),
        ([*KETTLE, "And the toaster?"], "Where is the toaster made?"),
        ([*FEE, "And for children?"], "What is the fee for children?"),
        ([*FEE, "And for children?", "4 euros.", "And for adults?"], FEE[0]),
        ([*FEE, "And in winter?"], ""),
        ([*FEE, "And for them?"], ""),
        (["Who pays the fee?", "Adults.", "And the children?"], ""),
        (
            ["Wie hoch ist die Miete für die Garage?", "60 Euro.", "Und für die Wohnung?"],
            "Wie hoch ist die Miete für die Wohnung?",
        ),
        (
            ["How do I read my SPSS file?", "read.spss", "and what about Stata?"],
            "How do I read my Stata file?",
        ),
    ],
)
def test_a_whole_name_or_a_phrase_takes_the_place_of_its_like(texts, again):
    grounder = over(*(passage(name, text) for name, text in GOODS.items()))
    assert grounder.prepare(talk(*texts)).question.text == f"{texts[-1]} {again}".strip()
