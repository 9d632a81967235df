"""What is asked of a table is worked out from all of its rows, or left alone."""

import random
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

import pytest


class Sale(NamedTuple):
    number: int
    day: date
    region: str
    product: str
    rep: str
    units: int
    amount: Decimal
    status: str


def _sales():
    choose = random.Random(4)
    return [
        Sale(
            5000 + n,
            date(2030, 10, 1) + timedelta(days=n),
            choose.choice(["North", "South", "East"]),
            choose.choice(["Kettle", "Desk lamp", "Floor lamp", "Rug"]),
            choose.choice(["Ana Ruiz", "Ben Okafor", "April Chen"]),
            choose.randint(1, 9),
            Decimal(choose.randint(500, 90000)).scaleb(-2),
            choose.choice(["Paid", "Paid", "Open"]),
        )
        for n in range(300)
    ]


SALES = _sales()
HEADER = "Order ID,Date,Region,Product,Sales Rep,Units,Amount,Status"
STAFF = """Name,Department,Salary,Age,Start date,Remote,Email
Ida Voss,IT,"$52,000",29,2021-03-15,yes,ida@example.com
Omar Lind,Sales,"$47,500",41,2018-07-01,no,
Pia Roth,IT,"$61,000",35,2019-01-20,yes,pia@example.com
Raj Mehta,Sales,"$44,000",24,2023-09-11,no,raj@example.com
Sue Park,Legal,"$73,250",52,2015-05-04,no,sue@example.com
Tom Weil,IT,"$58,000",35,2022-02-28,no,
"""
REPORT = """# Accounts

| Item | 2031 | 2030 |
|---|---|---|
| Cash | 120 | 100 |
| Stock | 80 | 95 |
| Total current assets | 200 | 195 |
| Buildings | 500 | 510 |
| Total assets | 700 | 705 |

The maximum overdraft is 900 euros. The average tenure is 6 years.
"""


def total(where=lambda sale: True, of="amount"):
    return str(sum(getattr(sale, of) for sale in SALES if where(sale)))


def count(where):
    return sum(map(where, SALES))


def best(key, of="amount"):
    sums = Counter()
    for sale in SALES:
        sums[key(sale)] += getattr(sale, of) if of else 1
    return sums.most_common()


@pytest.fixture(scope="module")
def ask(asker):
    sales = "\n".join([HEADER, *(",".join(map(str, sale)) for sale in SALES)])
    handbook = "Everyone has 26 days of holiday a year. A permit costs 20 euros. We were founded in Narvik."
    return asker({"sales.csv": sales, "staff.csv": STAFF, "accounts.md": REPORT, "handbook.txt": handbook})


@pytest.mark.parametrize(
    ("question", "figure"),
    [
        ("What is the total amount?", total()),
        ("What are the total sales in sales.csv?", total()),
        ("Add up the amounts of all orders", total()),
        ("total amount for the north region", total(lambda s: s.region == "North")),
        ("What was the total revenue from kettles?", total(lambda s: s.product == "Kettle")),
        ("What is the total amount for lamps?", total(lambda s: "lamp" in s.product)),
        ("Total amount for North and South", total(lambda s: s.region != "East")),
        ("Total amount excluding North and East", total(lambda s: s.region == "South")),
        ("How much did Ben Okafor sell in total, by amount?", total(lambda s: s.rep == "Ben Okafor")),
        ("What is the total amount for April Chen?", total(lambda s: s.rep == "April Chen")),
        ("What is the total amount in April?", total(lambda s: s.day.month == 4)),
        ("What is the total amount in 2030?", total(lambda s: s.day.year == 2030)),
        ("Total amount in Q1 2031?", total(lambda s: s.day.month <= 3)),
        ("Total amount between May and June 2031", total(lambda s: s.day.month in (5, 6))),
        ("Total amount before 15 November 2030", total(lambda s: s.day < date(2030, 11, 15))),
        ("What did we spend on rugs?", total(lambda s: s.product == "Rug")),
        ("Total amount of unpaid orders", total(lambda s: s.status == "Open")),
        ("Total amount of orders with more than 7 units", total(lambda s: s.units > 7)),
        ("How many units were sold?", total(of="units")),
        ("How many rugs were sold in the East?", total(lambda s: s[2:4] == ("East", "Rug"), "units")),
        ("Wie hoch ist die Summe von Amount für North?", total(lambda s: s.region == "North")),
        ("North的Amount总共是多少？", total(lambda s: s.region == "North")),
        ("What is the total payroll?", "$335,750"),
        ("What is the average salary in IT?", "$57,000"),
        ("What is the median age?", "35"),
        ("What's the average age of the employees?", "36"),
        ("What is the average amount per order?", f"{Decimal(total()) / 300:.2f}"),
    ],
)
def test_sums_and_averages(ask, question, figure):
    assert f" is {figure}, over " in ask(question)


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("How many orders are there?", 300),
        ("How many rows are in sales.csv?", 300),
        ("How many orders came from the South?", count(lambda s: s.region == "South")),
        ("How many orders are not paid?", count(lambda s: s.status == "Open")),
        ("How many orders were over 500?", count(lambda s: s.amount > 500)),
        ("Number of orders with an amount between 100 and 200", count(lambda s: 100 <= s.amount <= 200)),
        ("Count the orders with 8 units or more", count(lambda s: s.units >= 8)),
        ("How many orders were placed in March 2031?", 31),
        ("How many orders were placed in March 2029?", 0),
        ("How many employees are there?", 6),
        ("How many people work in IT?", 3),
        ("How many staff earn more than $50k?", 4),
        ("How many employees are older than 35?", 2),
        ("How many employees are remote?", 2),
        ("How many employees have no email?", 2),
        ("How many employees started after 2020?", 3),
    ],
)
def test_counts(ask, question, rows):
    assert ask(question).startswith(f"There are {rows} rows ")


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        ("Who has the highest salary?", "Sue Park has the highest Salary, $73,250,"),
        ("Who earns the least?", "Raj Mehta has the lowest Salary, $44,000,"),
        ("Who has the second highest salary?", "Pia Roth has the second highest Salary, $61,000,"),
        ("Who is the youngest employee?", "Raj Mehta has the lowest Age, 24,"),
        ("Who is the oldest in IT?", "Pia Roth and Tom Weil share the highest Age, 35,"),
        ("Which employee started most recently?", "Raj Mehta has the latest Start date"),
        ("Which department has the highest average salary?", "Legal has the highest average of Salary"),
        ("Which department has the most employees?", "IT has the highest number of rows by Department, 3,"),
        (
            "Which region has the highest total amount?",
            "{} has the highest total of Amount by Region, {},".format(*best(lambda s: s.region)[0]),
        ),
        (
            "Which region had the lowest sales?",
            "{} has the lowest total of Amount by Region, {},".format(*best(lambda s: s.region)[-1]),
        ),
        (
            "Which product sold the most units?",
            "{} has the highest total of Units by Product, {},".format(
                *best(lambda s: s.product, "units")[0]
            ),
        ),
        (
            "What is the most common product?",
            f"{best(lambda s: s.product, None)[0][0]} has the highest number",
        ),
        ("Which month had the highest total amount?", f"{best(lambda s: f'{s.day:%B %Y}')[0][0]} has the"),
        ("What is the largest order?", f"{max(SALES, key=lambda s: s.amount).number} "),
        ("What percentage of employees are remote?", "33.3% of the rows in staff.csv: 2 of 6,"),
        ("What share of the salary goes to Legal?", "21.8% of the total of Salary"),
        ("How many different products are there?", "There are 4 different values of Product"),
    ],
)
def test_extremes(ask, question, opening):
    assert ask(question).startswith(opening)


@pytest.mark.parametrize(
    ("question", "lines"),
    [
        ("Which employees earn over 60,000?", ["Pia Roth (Salary: $61,000)", "Sue Park (Salary: $73,250)"]),
        ("Who works in the Sales department?", ["Omar Lind", "Raj Mehta"]),
        ("Top 2 employees by salary", ["Sue Park: $73,250", "Pia Roth: $61,000"]),
        ("Total salary per department", ["IT: $171,000", "Sales: $91,500", "Legal: $73,250"]),
        ("How many employees are in each department?", ["IT: 3", "Sales: 2", "Legal: 1"]),
    ],
)
def test_lists(ask, question, lines):
    listed = [line for line in ask(question).splitlines() if line.startswith("- ")]
    assert [line[2 : 2 + len(start)] for line, start in zip(listed, lines, strict=True)] == lines


def test_a_long_list_says_how_much_it_leaves_out(ask):
    rows = count(lambda sale: sale.amount > 100)
    assert ask("List the orders over 100").endswith(f"Only the first 50 are listed, and {rows - 50} are not.")


@pytest.mark.parametrize(
    ("follow_up", "figure"),
    [
        ("And in April?", total(lambda s: (s.region, s.day.month) == ("North", 4))),
        ("What about the South?", total(lambda s: (s.region, s.day.month) == ("South", 3))),
        ("and units?", total(lambda s: (s.region, s.day.month) == ("North", 3), "units")),
        ("What is the total amount?", total()),
    ],
)
def test_a_follow_up_varies_the_last_calculation(ask, follow_up, figure):
    assert f" is {figure}, over " in ask("What was the total amount in the North in March?", follow_up)


@pytest.mark.parametrize(
    "question",
    [
        "What is Pia Roth's salary?",
        "How much does Omar Lind earn?",
        "Which department is Sue Park in?",
        "What is the total amount of order 5042?",
        "How many units were in order 5042?",
        "What were the total assets in 2031?",
        "What were the total current assets in 2030?",
        "How much cash was there in 2031?",
        "What is the maximum overdraft?",
        "What is the average tenure?",
        "How many days of holiday do I have?",
        "How much does a permit cost?",
        "How many moons has Jupiter?",
        "What is the difference between the highest and the lowest salary?",
        "What was the total amount last month?",
        "What is the total amount for Narvik?",
    ],
)
def test_what_is_not_a_calculation_that_code_knows_is_left_alone(ask, question):
    prepared = ask.prepare(question)
    assert prepared.fixed_answer is None or not prepared.sources


def test_a_sum_runs_across_columns_that_are_periods(ask):
    assert " is 220, over " in ask("What is the sum of cash in 2030 and 2031?")
    assert ask("In which year was stock highest?").startswith("2030 has the highest")


def test_a_name_that_no_row_has_gets_no_figure(ask):
    answer = ask("What is the total amount for Atlantis?")
    assert answer.startswith("No row or column of sales.csv has “Atlantis”")
    assert not any(map(str.isdigit, answer))


def test_a_word_that_was_not_understood_is_owned_up_to_first(ask):
    assert ask("What is the total amount we squandered?").startswith("No row or column says “squandered”")


def test_a_model_that_saw_only_some_rows_is_followed_by_a_warning(ask):
    answer = ask.answer(
        "What is the difference in average amount between the North region and the South region?",
        min_similarity=-1,
    )
    assert "Only some rows of sales.csv were seen" in answer.text


def test_the_citation_quotes_the_row_or_else_the_header(ask):
    answer = ask.answer("Who has the highest salary?")
    first = answer.citations[0]
    assert (first.method, first.source.title, first.start_index) == ("computed", "staff.csv", 0)
    assert first.quote.startswith("Sue Park | Legal | $73,250")
    assert (first.header.split(" | ")[2], first.quote in first.source.text) == ("Salary", True)
    (cited,) = ask.answer("What is the total amount?").citations
    assert cited.quote == HEADER.replace(",", " | ")


@pytest.mark.parametrize("budget", [20, 60, 200])
def test_the_budget_limits_the_source_and_not_the_sum(ask, budget):
    prepared = ask.prepare("What is the total amount?", max_context_tokens=budget)
    assert (total() in prepared.fixed_answer, 0 < prepared.context_tokens <= budget) == (True, True)


def test_a_model_that_must_answer_is_given_the_result(ask):
    prepared = ask.prepare("What is the total amount?", must_call_model=True)
    assert prepared.fixed_answer is None
    assert total() in prepared.sources[0].text
    assert total() in prepared.messages[-1]["content"]
