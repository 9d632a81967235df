"""How a table's row is shown and repeated."""

import pytest

from rushlight_rag import Grounder, Passage
from rushlight_rag.layout import Layout
from tests.rag.asking import user
from tests.rag.choosing.preparing import TEAMS, judge_for, keys, prepare

ACCOUNTS = (
    "- | 31 May 2031 | 31 May 2030 | Change\nOwed to us:\nRent | 410 | 380 | 8%\nFees | 75 | - | -\n"
    "Owed by us:\nRent | 920 | 900 | 2%\nWages | 1,300 | 1,250 | 4%"
)

OFFICES = (
    "Office | Head | Office hours | Rent | Parking rent\n"
    "Porto | Ada | 9-5 | 700 | -\nGhent | Li | 8-4 | 650 | 40"
)
MODELS = (
    "No. | Model | Designed | Sold | Support | Paid support\n"
    "1 | Wren | 2011 | 2012 | 2016 | 2020\n2 | Swift | 2013 | 2014 | 2018 | 2022"
)


@pytest.mark.parametrize(
    ("table", "question", "line"),
    [
        (TEAMS, "Which city are the Leafs in?", "Team: Leafs; City: Toronto; Cups: 13"),
        (ACCOUNTS, "What were the wages in 2030?", "Owed by us: Wages; 31 May 2030: 1,250; Change: 4%"),
        (ACCOUNTS, "Wages on 31 May 2031?", "Owed by us: Wages; 31 May 2031: 1,300; Change: 4%"),
        (
            ACCOUNTS,
            "Wages in 2030 and 2031?",
            "Owed by us: Wages; 31 May 2031: 1,300; 31 May 2030: 1,250; Change: 4%",
        ),
        (ACCOUNTS, "What are the fees?", "Owed to us: Fees; 31 May 2031: 75"),
        ("Tenant | Ada Nowak\nDeposit | 900\nFloor | 2", "What is the deposit?", "Deposit: 900"),
        ("Team | City\nLeafs | Toronto\nBlues | St. Louis", "Leafs' city?", "Team: Leafs; City: Toronto"),
        ("Job | Does\nsweep | ls | sort\nmop | rm", "What does sweep do?", "sweep; ls; sort"),
        (MODELS, "When was the Swift sold?", "No.: 2; Model: Swift; Sold: 2014"),
        (MODELS, "When does paid support for Wren end?", "No.: 1; Model: Wren; Paid support: 2020"),
        (MODELS, "Support for Wren?", "No.: 1; Model: Wren; Support: 2016; Paid support: 2020"),
        # "Office" says which row is meant, and asks for no column.
        (OFFICES, "Who runs the Porto office?", "Office: Porto; Head: Ada; Office hours: 9-5; Rent: 700"),
        (OFFICES, "The Porto office's hours?", "Office: Porto; Office hours: 9-5"),
        (
            OFFICES,
            "Parking rent in Porto?",
            "Office: Porto; Head: Ada; Office hours: 9-5; Rent: 700; Parking rent: (empty)",
        ),
        # Another year's figure must not stand alone beside the question.
        (ACCOUNTS, "What were the fees in 2030?", "Owed to us: Fees; 31 May 2030: (empty)"),
    ],
)
def test_the_row_that_is_named_is_written_with_its_section_and_its_columns_names(table, question, line):
    prepared = prepare(question, table)
    assert keys(prepared) == [line]
    assert f"{line}\n\nQuestion:" in prepared.prompt


def test_a_row_brings_the_section_that_it_stands_under():
    assert prepare("Wages?", ACCOUNTS).sources[0].text.endswith("Owed by us:\n…\nWages | 1,300 | 1,250 | 4%")


@pytest.mark.parametrize(
    ("follow_up", "key"),
    [
        ("And its city?", "Team: Flyers; City: Philadelphia"),
        ("And its city and cups?", "Team: Flyers; City: Philadelphia; Cups: 2"),
    ],
)
def test_a_row_is_repeated_without_the_column_that_was_asked_for_before(follow_up, key):
    passage = Passage(TEAMS, layout=Layout(tables=((0, len(TEAMS)),)))
    history = [user("How many cups do the Flyers have?"), {"role": "assistant", "content": "Two."}]
    assert keys(Grounder(lambda query, limit: [passage]).prepare([*history, user(follow_up)])) == [key]


@pytest.mark.parametrize(
    ("follow_up", "team"), [("Which city has 13 cups?", "Leafs"), ("And how many cups?", "Flyers")]
)
def test_the_talks_row_gives_way_to_one_that_the_follow_up_names(follow_up, team):
    passage = Passage(TEAMS, layout=Layout(tables=((0, len(TEAMS)),)))
    history = [user("Where are the Flyers?"), {"role": "assistant", "content": "Philadelphia."}]
    grounder = Grounder(lambda query, limit: [passage], rerank=judge_for("Flyers", []))
    (key,) = keys(grounder.prepare([*history, user(follow_up)]))
    assert key.startswith(f"Team: {team}")
