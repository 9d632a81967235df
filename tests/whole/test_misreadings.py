"""Tables and questions on which a plausible calculation gives a wrong figure."""

import pytest

from tests.support.tables import workbook

EXPENSES = "Date,Vendor,Category,Amount\n" + "".join(
    f"2031-0{month}-15,{row}\n"
    for month, row in enumerate(
        ["Acme,Travel,€900", "Bolt,Food,€20", "Acme,Travel,€300", "Core,Office,€5"], 1
    )
)
BANK = "Date,Payee,Amount\n2031-01-03,Cafe,-3.50\n2031-01-04,Employer,2000\n2031-01-05,Landlord,-900\n"


@pytest.mark.parametrize(
    ("table", "questions"),
    [
        (
            EXPENSES,
            [
                "What is the total amount for Acme or Office?",
                "How many expenses are under 10 or over 800?",
                "How many expenses were before February or after March?",
                "How many vendors have a total over 1000?",
                "How many vendors have more than 1 expense?",
                "How many expenses are over $100?",
            ],
        ),
        (
            "Name,Hours,Fee\nAnn,1:30,5\nBob,2:45,6\n",
            ["What is the total of hours?", "Who has the most hours?"],
        ),
        (
            "Name,Salary\nAnn,50\nBob,62",
            ["Who has been here the longest?", "Who earns above average?", "Which is the largest file?"],
        ),
        ("Name,Revenue (thousands)\nAnn,12\nBob,25\n", ["Who has revenue over 20,000?"]),
        ("Name,Size\nAnn,900 MB\nBob,2 GB\n", ["How many have a size over 500?"]),
    ],
)
def test_what_cannot_be_worked_out_gets_no_figure(asker, table, questions):
    ask = asker({"expenses.csv": table})
    assert {question: ask(question, min_similarity=-1) for question in questions} == dict.fromkeys(questions)


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        ("Rent,1200\nFood,300\nBus,50\nBalance,1550", "1550"),
        ("Miete,1200\nEssen,300\nGesamtkosten,1500", "1500"),
        ("Rent,1200\nFood,300\nBalance,70", "1570"),
        ("Ann,$1.2B\nBob,$900M\nCy,$31K", "$2100031000"),
        ("Ann,1.2M\nBob,900K", "2100000"),
        ("Rent,1200\nFood,300\nRefund,20 CR", "1500"),
    ],
)
def test_a_total_counts_each_figure_once_and_at_its_scale(asker, rows, total):
    assert f"is {total}, over" in asker({"a.csv": f"Item,Amount\n{rows}\n"})("What is the total amount?")


ARTICLE = (
    "# Harbour Town\n\n"
    + "".join(
        f"Season {n} of Harbour Town was filmed on the quay, with Ida Moss as Marla.\n\n" for n in range(16)
    )
    + "## Awards\n\n| Year | Award | Nominee | Result |\n|---|---|---|---|\n"
    + "".join(f"| {2001 + n} | Silver Gull {n % 3} | Ida Moss for Marla | Nominated |\n" for n in range(30))
    + "\n## Goals by cup\n\n| Cup | Scorers |\n|---|---|\n| Spring | Ash (3), Bo |\n| Autumn | Bo |\n"
    + "\n## Overview\n\n| Run | Episodes |\n|---|---|\n"
    + "| First | 10 |\n| Second | 13 |\n| Third | open |\n| Last | TBA |\n"
)


def test_a_table_in_an_article_takes_only_questions_whose_every_word_it_accounts_for(asker):
    ask = asker({"harbour-town.md": ARTICLE})
    plain = [
        "Who plays Marla in Harbour Town?",
        "Which player has the most cup goals?",
        "How many episodes are there in Harbour Town?",
        "How many times has Harbour Town won an award?",
        "How many awards did the lighting get?",
    ]
    assert {question: ask(question, min_similarity=-1) for question in plain} == dict.fromkeys(plain)
    assert "10" in ask("How many awards are Silver Gull 1?")


def test_money_out_is_not_netted_against_money_in(asker):
    ask = asker({"bank.csv": BANK})
    assert "is -903.50, over" in ask("How much did I spend?")
    assert "is 2000, over" in ask("How much did I earn?")
    assert ask("What is the largest expense?").startswith("Landlord")
    assert "is 1096.50, over" in ask("What is the total amount?")


def test_a_sheet_for_the_year_is_not_added_to_its_months(asker):
    sales = {"Jan": (10, 20), "Feb": (1, 2), "Year": (11, 22)}
    book = workbook({name: [["Name", "Sales"], ["Ann", a], ["Bob", b]] for name, (a, b) in sales.items()})
    answer = asker({"book.xlsx": book})("What is the total of sales?")
    assert "is 33, over" in answer
    assert "66" not in answer


def test_a_look_up_admits_to_nothing(asker):
    jobs = "".join(f"Job {letter * 3},monthly,1\n" for letter in "abcdefghijklmnopqrstuvwxyz")
    ask = asker({"care.csv": f"Task,Interval,Minutes\nRinse filter,weekly,4\n{jobs}"})
    for question in (
        "How often should I rinse the filter?",
        "Should I rinse the filter every week?",
        "How do I rinse all of the filter?",
    ):
        prepared = ask.prepare(question, min_similarity=-1)
        assert (len(prepared.sources) > 0, prepared.note) == (True, "")


def test_every_listed_file_is_cited_whatever_the_budget(asker):
    ask = asker({f"note-{n}.txt": f"Number {n}." for n in range(6)})
    answer = ask.answer("What documents are there?", max_context_tokens=30)
    assert [each.source.title for each in answer.citations] == [f"note-{n}.txt" for n in range(6)]


def test_a_version_is_a_name_and_no_figure(asker):
    rows = "4.10,Warty,2004-10-20\n6.06 LTS,Dapper,2006-06-01\n8.04 LTS,Hardy,2008-04-24\n"
    ask = asker({"ubuntu.csv": f"version,codename,release\n{rows}"})
    assert ask("How many LTS versions are listed in ubuntu.csv?").startswith("There are 2 rows")
    assert ask("Which version in ubuntu.csv has the earliest release date?").startswith("Warty has")
