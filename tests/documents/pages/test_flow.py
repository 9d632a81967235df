"""Reading order, paragraphs, headings and what runs over pages."""

import itertools
import random
import re
import textwrap

import pytest

from rushlight_rag.chunk import chunk_document
from rushlight_rag.read import Heading, Paragraph
from tests.support.pages import Pdf, grid, lines, pdf, table, text

FERRY = (
    "The ferry leaves the north quay every hour from seven until the light fails, and it waits for the "
    "train whenever the signalman rings ahead to ask for that."
)
BRIDGE = (
    "The bridge is raised for tall boats on request, but never while the school bus is due or when the "
    "wind on the gauge by the tollhouse is over thirty knots."
)
LOCK = (
    "The lock takes two narrow boats at once, and its keeper expects each crew to work the lower gates "
    "and to close the paddles again before they move away."
)


def column(x, y, words, width=34):
    return [text(x, y + 13 * n, line) for n, line in enumerate(textwrap.wrap(words, width))]


@pytest.mark.parametrize("seed", range(4))
def test_columns_are_read_in_turn_in_whatever_order_they_were_drawn(texts, seed):
    closing = "All three are run by the harbour trust, which meets on the first Monday of each month."
    drawn = [
        text(200, 70, "Crossing the river", 18),
        *column(40, 110, FERRY),
        *column(220, 110 + seed, BRIDGE),
        *column(400, 110, LOCK),
        text(40, 210, closing),
    ]
    random.Random(seed).shuffle(drawn)
    assert texts(pdf("".join(drawn))) == ["Crossing the river", FERRY, BRIDGE, LOCK, closing]


def test_a_sentence_goes_on_in_the_next_column_past_a_footnote(texts):
    drawn = textwrap.wrap(f"{FERRY} {BRIDGE}", 34)
    page = lines(60, 200, *drawn[:6]) + text(60, 285, "* Not on Sundays.", 7) + lines(300, 200, *drawn[6:])
    assert texts(pdf(page)) == [f"{FERRY} {BRIDGE}", "* Not on Sundays."]


def test_a_sentence_over_two_pages_is_whole_and_each_line_keeps_its_place(read):
    drawn = textwrap.wrap(f"{FERRY} {BRIDGE}", 60)
    document = read(pdf(lines(60, 700, *drawn[:2]), lines(60, 80, *drawn[2:])))
    assert document.blocks == (Paragraph(FERRY, 1), Paragraph(BRIDGE, 2))
    first, second = chunk_document(document, lambda words: len(words.split()), 64)

    def place(chunk, quote):
        (region,) = chunk.layout.regions_of(start := chunk.text.index(quote), start + len(quote))
        return region.page, round(region.box[0] * 600), round(region.box[3] * 800 - 2.5)

    assert [place(first, "north quay"), place(first, "ask for that")] == [(1, 60, 700), (2, 60, 80)]
    assert place(second, "thirty knots") == (2, 60, 80 + 13 * (len(drawn) - 3))


def test_headings_rank_by_size_and_then_by_weight(read):
    page = (
        text(60, 80, "Harbour rules", 20)
        + text(60, 120, "2 Crossings", 14)
        + text(60, 150, "2.1 By ferry", font="bold")
        + "".join(column(60, 170, FERRY, 70))
        + lines(60, 220, "• No bicycles", "• No dogs", "(a) unless they are carried")
    )
    assert read(pdf(page)).blocks == (
        Heading("Harbour rules", 1, 1),
        Heading("2 Crossings", 2, 1),
        Heading("2.1 By ferry", 3, 1),
        *(
            Paragraph(each, 1)
            for each in (FERRY, "• No bicycles", "• No dogs", "(a) unless they are carried")
        ),
    )


@pytest.mark.parametrize(
    ("end", "start", "elsewhere", "joined"),
    [
        ("inspec-", "tion", "", "inspection"),
        ("well-", "known", "", "well-known"),
        ("council-", "owned", "", "council-owned"),
        ("Franco-", "German", "", "Franco-German"),
        ("1914-", "1918", "", "1914-1918"),
        ("co-", "operative", "A co-operative.", "co-operative"),
        ("well-", "being", "For wellbeing.", "wellbeing"),
        ("pre-", "and", "", "pre- and"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line(texts, end, start, elsewhere, joined):
    page = lines(
        60,
        200,
        f"The report that was read to the meeting spoke of the {end}",
        f"{start} matter.",
        "",
        elsewhere,
    )
    assert texts(pdf(page))[0].endswith(f"of the {joined} matter.")


def numbered(*bodies, head=lambda n: "", foot=lambda n: ""):
    return pdf(*(head(n) + text(60, 100, body) + foot(n) for n, body in enumerate(bodies, start=1)))


BODIES = [
    "Moorings are let by the year.",
    "Dinghies go on the rack.",
    "Fuel is sold at noon.",
    "Ice is free.",
]


@pytest.mark.parametrize("number", ["{}", "- {} -", "Page {} of 4", "Seite {}", "{} / 4", "Quay guide | {}"])
def test_running_heads_and_page_numbers_go(texts, number):
    document = numbered(
        *BODIES,
        head=lambda n: text(60 if n % 2 else 400, 40, "Harbour trust" if n % 2 else "Notes for visitors"),
        foot=lambda n: text(280, 770, number.format(n + 10)),
    )
    assert texts(document) == BODIES


def test_a_head_that_names_the_section_goes(texts):
    document = numbered(
        *BODIES, head=lambda n: text(60, 40, BODIES[n - 1].split()[0].upper()) + text(520, 40, str(n))
    )
    assert texts(document) == BODIES


@pytest.mark.parametrize("line", ["Invoice 100{}", "Question {}", "Total {}0.00", "{}70"])
def test_what_changes_from_page_to_page_is_no_running_head(texts, line):
    found = texts(numbered(*BODIES, head=lambda n: text(60, 40, line.format(n))))
    assert found[::2] == [line.format(n) for n in range(1, 5)]


def test_a_name_beside_the_page_number_stays(texts):
    names = ["Ada Marsh", "Ben Okoro", "Cleo Vance", "Dev Rao"]
    document = numbered(*BODIES, head=lambda n: text(60, 40, names[n - 1]) + text(500, 40, f"Page {n}"))
    assert texts(document)[::2] == names


@pytest.mark.parametrize(
    "fact", ["Account 4417 2290", "Valid until 3 May", "No refunds after the first week"]
)
def test_a_fact_in_a_footer_is_kept_once(texts, fact):
    found = texts(numbered(*BODIES, foot=lambda n: text(60, 770, fact)))
    assert found == [BODIES[0], fact, *BODIES[1:]]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("turn", ["1 0 0 1 0 0", "0 1 -1 0 800 0"])
def test_a_turned_page_reads_the_same(read, rotation, turn):
    page = f"{turn} cm " + "".join(column(60, 300, FERRY) + column(260, 300, LOCK))
    assert [block.text for block in read(Pdf().page(page, f"/Rotate {rotation}")).blocks] == [FERRY, LOCK]


def test_places_are_on_the_page_as_it_is_shown(read):
    document = Pdf().page(text(160, 180, "Here"), "/Rotate 90 /CropBox [100 300 500 700]")
    (region,) = read(document).blocks[0].regions
    assert region.box == pytest.approx((317.5 / 400, 60 / 400, 329 / 400, 81 / 400), abs=0.005)


def test_a_slanted_watermark_stays_out_of_the_sentences(texts):
    mark = "q 0.7 0.7 -0.7 0.7 100 560 cm " + text(0, 800, "DRAFT", 40, before="0.8 g") + "Q "
    assert texts(pdf(mark + "".join(column(60, 190, FERRY)))) == [FERRY, "DRAFT"]


def test_an_agenda_that_recurs_on_slides_is_no_running_head(texts):
    items = ["Welcome and apologies", "Accounts for the year", "Dredging the channel"]
    assert texts(pdf(*[lines(60, 60, *items, pitch=30)] * 2)) == items * 2


@pytest.mark.parametrize("seed", range(40))
def test_whatever_the_layout_each_word_is_read_and_placed(read, seed):
    chance, numbers = random.Random(seed), itertools.count()

    def page():
        xs = sorted(chance.sample(range(40, 520, 40), chance.randint(1, 5)))
        drawn = [grid([x - 3 for x in xs] + [590], range(190, 400, chance.choice((26, 65))))] * (
            seed % 3 == 0
        )
        for y, x in itertools.product(range(200, 500, 13), xs):
            words = " ".join(f"{chance.choice('wW')}x{next(numbers)}x" for _ in range(chance.randint(0, 2)))
            drawn.append(text(x, y, words + chance.choice(("", "", ".")), chance.choice((4, 4, 5, 6))))
        return "".join(drawn)

    document = read(pdf(page(), page(), page()))
    assert not document.gaps
    assert {int(n) for n in re.findall(r"x(\d+)x", document.text)} == set(range(next(numbers)))
    for block in document.blocks:
        if isinstance(block, Paragraph):
            placed = "".join(block.text[region.start : region.end] for region in block.regions)
            assert placed.replace(" ", "") == block.text.replace(" ", "")


def test_columns_whose_lines_open_with_names_and_figures(texts):
    left = (
        "Visitors to the quay should ask for",
        "Ada Marsh at the gate before",
        "Easter or else write to her.",
    )
    right = ("The light was first shown in", "1820 by the men who came from", "Leith to build the wall.")
    assert texts(pdf(table((60, 320), 200, *zip(left, right, strict=True)))) == [
        " ".join(left),
        " ".join(right),
    ]


HALVES = (
    "Any boat that is left on the slipway for more than two tides is charged",
    "nine pounds for each day.",
)


@pytest.mark.parametrize(
    ("kept", "first", "second"),
    [
        ("Account 4417 2290", 770, 770),
        ("All of our prices include tax at the usual rate and are for this season", 770, None),
        ("Notes for visitors", None, 40),
    ],
)
def test_a_head_or_foot_that_is_kept_does_not_part_a_sentence(texts, kept, first, second):
    pages = (
        text(60, 100, half) + (text(60, y, kept) if y else "")
        for half, y in zip(HALVES, (first, second), strict=True)
    )
    assert texts(pdf(*pages)) == [" ".join(HALVES), kept]


def test_a_page_number_goes_wherever_the_text_ends(texts):
    assert texts(numbered(*BODIES, foot=lambda n: text(60, 400, f"Page {n} of 4"))) == BODIES


def test_a_name_in_one_phrase_with_the_page_number_stays(texts):
    heads = ["Ada Marsh - Page 1", "Ben Okoro - Page 2", "Cleo Vance - Page 3", "Dev Rao - Page 4"]
    assert texts(numbered(*BODIES, head=lambda n: text(60, 40, heads[n - 1])))[::2] == heads


def test_each_page_keeps_its_own_total_even_if_two_are_alike(texts):
    totals = ["Due: 120", "Due: 95", "Due: 120", "Due: 120"]
    assert texts(numbered(*BODIES, foot=lambda n: text(60, 770, totals[n - 1])))[1::2] == totals


def test_a_level_watermark_stays_out_of_the_sentences(texts):
    assert texts(pdf(text(70, 215, "COPY", 44, before="0.8 g") + "".join(column(60, 190, FERRY)))) == [
        FERRY,
        "COPY",
    ]


def test_items_of_about_one_length_are_not_joined(texts):
    items = [
        "Fuel is sold at the north quay by day",
        "Water is drawn at the steps for free",
        "Ice is made in the shed on request",
    ]
    assert texts(pdf(lines(60, 200, *items))) == items


@pytest.mark.parametrize(
    "word", ["son-|in-law", "up-to-|date", "tax-|exempt", "trust-|funded", "re-|elected"]
)
def test_a_compound_that_the_document_has_only_once(texts, word):
    end, start = word.split("|")
    page = lines(60, 200, f"The report that was read to the meeting spoke of the {end}", f"{start} matter.")
    assert texts(pdf(page))[0].endswith(f"of the {end}{start} matter.")


def test_a_short_line_that_cannot_end_a_sentence_goes_on(texts):
    halves = (
        "Members pay forty pounds a year for a berth and",
        "twelve more for a locker, all due on",
        "1 March.",
    )
    assert texts(pdf(lines(60, 200, *halves))) == [" ".join(halves)]
