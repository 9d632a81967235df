"""Which texts count as a cycle, and which rightly repeat."""

import json
import random

import pytest

from rushlight.engine.messages import Asked
from rushlight.engine.runaways.cycles import CycleWatch

LINE = "And the river keeps on rolling to the sea.\n"
VERSE = "".join(f"The {bird} flies over the hill and is gone by morning light,\n" for bird in ("lark", "owl"))
CHORUS = "So sing it loud, and sing it long,\nthe night is short, and so is the song.\n" * 2 + "\n"
LOG = "WARN the pump did not answer in time\n" * 90


def numbered(template, count, start=1):
    return "".join(template.format(n, n * n, n - 1) for n in range(start, start + count))


def shuffled(pieces, count):
    return "".join(random.Random(0).choices(pieces, k=count))


def cut_at(text, request="", given=""):
    """How much of the text is written before it is found to cycle, or None."""
    watch = CycleWatch(Asked(request, f"{given}\n{request}"))
    return next((at for at in range(0, len(text), 5) if watch.feed(text[at : at + 5])), None)


@pytest.mark.parametrize(
    ("cycle", "within"),
    [
        (LINE * 200, 700),
        ("la " * 3000, 500),
        ("0" * 3000, 500),
        ("\n" * 3000, 500),
        ("这条河一直流向大海。" * 300, 500),
        ((VERSE + CHORUS) * 30, 1600),
        (numbered("{}. Drink plenty of water every day.\n", 200), 700),
        (numbered("**Verse {}:**\n" + LINE + "\n", 200), 800),
        ("| Oslo | Norway | cold |\n" * 300, 1200),
        (numbered("It rained again in the year {}. ", 400, start=1900), 4200),
        (numbered("| Luna | {} | Blue |\n", 400), 2800),
        (shuffled([f"| {name} | 100 g | Medium |\n" for name in ("Feta", "Brie", "Edam")], 300), 1700),
        (
            shuffled(["It is a song of hope. ", "It is a song of love. ", "And it goes on and on! "], 300),
            1500,
        ),
    ],
    ids=lambda value: repr(value)[:24],
)
@pytest.mark.parametrize("asked", ["Write a song that goes on and on.", "Write 500 words on it."])
def test_a_cycle_is_found_soon(cycle, within, asked):
    assert cut_at("Here it is.\n\n" + cycle, asked) < within


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"{a} x {b} = {a * b}\n" for a in range(1, 13) for b in range(1, 13)),
        "| n | square |\n|---|---|\n" + numbered("| {} | {} |\n", 200),
        "| Name | Mon | Tue |\n|---|---|---|\n" + "|      |     |     |\n" * 31,
        "+---+---+---+\n|   |   |   |\n" * 19,
        "[\n" + f"  {[0] * 20},\n" * 20 + "]",
        "Title\n" + "=" * 200 + "\n",
        numbered("{0} bottles of beer on the wall, {0} bottles of beer. Take one down, {2} to go.\n", 99),
        numbered("    assert square({}) == {}\n", 60),
        numbered("{}\n", 150),
        shuffled(["positive\n", "negative\n", "neutral\n"], 200),
        shuffled(["#..#....##......#...\n", "....##..........##..\n"], 100),
        "".join(f"{time} we walked along the shore\n{CHORUS}" for time in ("Once", "Twice", "Again"))
        + CHORUS,
        VERSE + LINE * 8 + "na " * 64,
        json.dumps([{"id": n, "active": True, "tags": []} for n in range(80)], indent=2),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_what_rightly_repeats_is_left_alone(text):
    assert cut_at(text, "Write it out.") is None


def test_a_few_lines_in_no_order_may_be_copied_or_answer_a_line_each():
    log = shuffled([f"WARN the {thing} did not answer\n" for thing in ("pump", "valve", "fan")], 200)
    assert cut_at(log, "Go on.") is not None
    assert cut_at(log, "Copy the log.", log) is None
    assert cut_at(log, "Explain each code:\n" + numbered("E{}\n", 200)) is None


@pytest.mark.parametrize(
    ("asked", "given", "unit", "repeats"),
    [
        ("Sing the refrain 60 times.", "", LINE, 60),
        ("Sing the refrain a hundred times.", "", LINE, 100),
        ("Schreibe 80 mal: Ich soll nicht schwatzen.", "", "Ich soll nicht schwatzen.\n", 80),
        ("Give me a list of 1,000 zeros.", "", "0, ", 1000),
        ("Plan 90 days of rest.", "", "Day {}: rest, and drink water.\n", 90),
        ("List the winners from 1930 to 2020.", "", "{}: nobody won the cup that year.\n", 91),
        ("Count to 1500.", "", "{}, ", 1500),
        ("Copy the log.", LOG, LOG[:37], 90),
        ("Put this into French:\n" + LOG, "", "ATTENTION la pompe ne répond pas\n", 90),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_request_can_ask_for_repeats_but_not_for_any_number(asked, given, unit, repeats):
    assert cut_at(numbered(unit, repeats), "Go on.") is not None
    assert cut_at(numbered(unit, repeats), asked, given) is None
    assert cut_at(numbered(unit, 15 * repeats), asked, given) is not None


@pytest.mark.parametrize("asked", ["What happened in 1969?", "Compare 2019 with 2024.", "Give daily tips."])
def test_a_year_or_a_period_is_no_count_of_lines(asked):
    assert cut_at(numbered("{}. Men walked on the Moon.\n", 200), asked) < 700
