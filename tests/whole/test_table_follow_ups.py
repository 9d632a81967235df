"""A follow-up keeps to the talk's subject, unless its own words name another table."""

import pytest

FILES = {
    "dishwasher.md": """# Brio dishwasher manual

## Programmes

The dishwasher has four programmes. Eco takes 195 minutes and uses 9 litres of water. Intensive takes 140
minutes and uses 15 litres. Glass takes 80 minutes and uses 11 litres.
Quick takes 30 minutes and uses 8 litres.

## Care

Clean the dishwasher filter every month. Our staff will service the dishwasher on request.
""",
    "gym.md": """# Gym memberships

The gym has three memberships. Basic is $20 a month, Plus is $35 a month, and Family is $60 a month.
""",
    "hotels.md": """# Hotels in Porto

We stayed in three hotels in Porto, and would go back to any of them. Book early, since the summer is busy.
Breakfast is served until ten, and the staff will keep your luggage after you have left your room.

| Hotel | Price | Rooms |
|---|---|---|
| Ribeira | 140 | 32 |
| Bolhao | 95 | 18 |
| Foz | 210 | 54 |
""",
    "staff.csv": """Name,Department,Salary
Ida Voss,IT,52000
Omar Lind,Legal,47500
Pia Roth,IT,61000
Sue Park,Legal,73250
""",
    "products.csv": "Product,Colour,Price\nKettle,Red,25\nRug,Blue,120\nLamp,Red,45\n",
    "calls.csv": "Caller,Minutes\nAnn,12\nBob,48\nCy,3\n",
    "van.csv": "Trip,Miles\nLeeds,40\nYork,60\n",
    "truck.csv": "Trip,Miles\nHull,300\nBath,500\n",
}
ECO = ("How long does the Eco programme of the dishwasher take?", "Eco takes 195 minutes.")
GYM = ("What does the Plus membership of the gym cost?", "Plus is $35 a month.")
HOTEL = ("When is breakfast served in the hotels in Porto?", "Breakfast is served until ten.")
KETTLE = ("What colour is the Kettle product?", "The Kettle is red.")
THANKS = ("Thanks!", "You are welcome.")
SALARY = "Who has the highest salary?"


@pytest.fixture(scope="module")
def talk(asker):
    """What code answers to the last turn. A turn is a question, with its answer if a model would give it."""
    grounder = asker(FILES).grounder()

    def say(*turns):
        messages, computed = [], None
        for turn in turns:
            question, reply = (turn, "Noted.") if isinstance(turn, str) else turn
            messages.append({"role": "user", "content": question})
            prepared = grounder.prepare(messages)
            computed = prepared.fixed_answer if prepared.sources else None
            messages.append({"role": "assistant", "content": computed or reply})
        return computed

    return say


@pytest.mark.parametrize(
    "turns",
    [
        (ECO, "and the fastest one?"),
        (ECO, "Which is the longest?"),
        (ECO, "What is the average?"),
        (ECO, "How many are there?"),
        (ECO, "Which takes the fewest minutes?"),
        (ECO, "Which one takes the most minutes?"),
        (ECO, THANKS, "And the shortest?"),
        (ECO, "and the fastest one?", "And the slowest?"),
        (GYM, "Which is the cheapest?"),
        (GYM, "And the most expensive one?"),
        (GYM, "What is the lowest price?"),
        (SALARY, ECO, "and the fastest one?"),
        (SALARY, GYM, "And the lowest?"),
    ],
)
def test_a_follow_up_on_prose_is_not_answered_from_a_table(talk, turns):
    assert talk(*turns) is None


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ((ECO, SALARY), "Sue Park"),
        ((ECO, "And who earns the least?"), "Omar Lind"),
        ((ECO, "And the total in calls.csv?"), "63"),
        ((ECO, "And how many staff are in Legal?"), "staff.csv"),
        ((ECO, "Which employee is the highest paid one?"), "Sue Park"),
        ((ECO, "And the total for IT?"), "113000"),
        ((ECO, "How many staff are there?"), "staff.csv"),
        ((GYM, "And the cheapest product?"), "Kettle"),
        ((ECO, SALARY, "And the lowest?"), "Omar Lind"),
        ((SALARY, "And the cheapest product?"), "Kettle"),
        ((SALARY, "And the cheapest product?", "And the most expensive?"), "Rug"),
    ],
)
def test_a_message_that_names_a_table_turns_to_it(talk, turns, expected):
    assert expected in talk(*turns)


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ((SALARY, "And the lowest?"), "Omar Lind"),
        ((SALARY, "What is the average?"), "58437.5"),
        ((SALARY, THANKS, "And the lowest one?"), "Omar Lind"),
        (("What is the total salary in IT?", "And in Legal?"), "120750"),
        (("What is the total salary in IT?", "And in Legal?", "What about the average?"), "60375"),
        ((KETTLE, "Which is the cheapest?"), "Kettle"),
        ((KETTLE, "And the most expensive one?"), "Rug"),
        ((HOTEL, "Which is the cheapest?"), "Bolhao"),
        (("What are the total miles in van.csv?", "And the average?"), "50"),
        (("What are the total miles in van.csv?", "And the average in truck.csv?"), "400"),
        (("What are the total miles in van.csv?", "And in truck.csv?", "And the average?"), "400"),
        (("Which hotel has the highest price?", "And the lowest?"), "Bolhao"),
    ],
)
def test_a_follow_up_on_a_table_is_answered_from_that_table_alone(talk, turns, expected):
    answer = talk(*turns)
    assert (expected in answer, sum(name in answer for name in FILES)) == (True, 1)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (SALARY, "Sue Park"),
        ("Who earns the least?", "Omar Lind"),
        ("Which product is the cheapest?", "Kettle"),
        ("What is the lowest price?", "Kettle"),
        ("Which caller has the most minutes?", "Bob"),
        ("Which call was the longest?", "Bob"),
    ],
)
def test_a_first_question_needs_no_subject(talk, question, expected):
    assert expected in talk(question)


@pytest.mark.parametrize(
    "question",
    [
        "Which dishwasher programme takes the fewest minutes?",
        "Which programme is the fastest?",
        "Which gym membership has the lowest price?",
    ],
)
def test_a_first_question_on_prose_is_not_answered_from_a_table(talk, question):
    assert talk(question) is None
