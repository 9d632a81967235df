"""What is repeated with a sentence or a list's item, and when nothing is."""

import pytest

from rushlight_rag import Grounder, Passage
from tests.rag.asking import user
from tests.rag.choosing.preparing import TEAMS, judge_for, keys, prepare

TOOLS = [
    "These tools are supplied:",
    "- tk-top: fills a tank",
    "- tk-empty: drains a tank",
    "- tk-see: checks",
]


@pytest.mark.parametrize(
    "lines",
    [
        ["dialout", "Full access to serial ports."],
        ["To open serial ports, run this:", "portctl open all"],
        ["Why are serial ports shut?", "They save power."],
    ],
)
def test_a_line_is_repeated_with_the_term_before_it_and_with_what_it_leads_up_to(lines):
    text = "\n\n".join(["Groups are listed by name.", *lines, "Printers need no group."])
    assert keys(prepare("Serial ports?", text, rerank=judge_for("serial", []))) == lines


@pytest.mark.parametrize(
    ("text", "question", "favourite"),
    [
        (TEAMS, "Which team has the most cups?", "Flyers"),
        ("Pack these:" + "\n- A thing that is needed" * 30 + "\n- A towel", "What do I pack?", "towel"),
    ],
)
def test_one_row_or_item_does_not_pass_for_all(text, question, favourite):
    prepared = prepare(question, text, rerank=judge_for(favourite, []))
    assert (prepared.sources[0].text, keys(prepared)) == (text, [])


def test_what_is_repeated_gives_way_to_the_budget():
    roomy = prepare("Which city are the Leafs in?", TEAMS)
    tight = prepare("Which city are the Leafs in?", TEAMS, max_context_tokens=roomy.context_tokens - 1)
    assert (tight.sources[0].text, keys(tight)) == (roomy.sources[0].text, [])


@pytest.mark.parametrize(
    ("question", "favourite", "expected"),
    [
        ("Which tool drains a tank?", "drains", ["- tk-empty: drains a tank"]),
        ("Which tool fills a tank?", "fills", ["- tk-top: fills a tank"]),
        ("Which tools are there for a tank?", "drains", TOOLS),
        ("Which tools are supplied?", "supplied", TOOLS),
    ],
)
def test_an_item_is_repeated_alone_only_if_the_question_singles_it_out(question, favourite, expected):
    assert keys(prepare(question, "\n".join(TOOLS), rerank=judge_for(favourite, []))) == expected


@pytest.mark.parametrize("favourite", ["supplied", "fills", "drains", "checks"])
def test_a_list_with_empty_lines_between_its_items_is_repeated_whole(favourite):
    text = "\n\n".join(["Unpack the box.", *TOOLS, "Keep the box."])
    assert keys(prepare("What is supplied?", text, rerank=judge_for(favourite, []))) == TOOLS


def test_a_list_is_repeated_without_the_last_row_of_a_table_before_it():
    passage = Passage("\n".join([TEAMS, "", *TOOLS[1:]]))
    grounder = Grounder(lambda query, limit: [passage], rerank=judge_for("drains", []))
    assert keys(grounder.prepare([user("What is there for a tank?")])) == TOOLS[1:]
