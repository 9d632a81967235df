"""What a page shows, character by character."""

import pytest

from rushlight_rag.read import ExtractionError, Gap
from tests.support.pages import Pdf, lines, patch, pdf, rule, stream, text


def runs(*parts):
    """Each part is its text, or its text and how far it is raised in smaller type."""
    drawn = (
        f"/plain 10 Tf 0 Ts ({part}) Tj"
        if isinstance(part, str)
        else f"/plain 7 Tf {part[1]} Ts ({part[0]}) Tj"
        for part in parts
    )
    return f"BT 60 500 Td {' '.join(drawn)} ET "


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["About 2", ("32", 4), " keys"], "About 2^32 keys"),
        (["10", ("-3", 4), " m", ("2", 4)], "10^-3 m^2"),
        (["It costs 40.", ("2", 4), " Pay here", ("13", 4), "."], "It costs 40.[2] Pay here[13]."),
        (["Built in 1987", ("4", 4), " and sold"], "Built in 1987[4] and sold"),
        (["The 21", ("st", 4), " of May"], "The 21st of May"),
        (["Pure H", ("2", -2), "O and 101", ("2", -2)], "Pure H2O and 101_2"),
    ],
)
def test_raised_and_lowered_text(texts, parts, expected):
    assert texts(pdf(runs(*parts))) == [expected]


def test_a_stacked_fraction_is_one_word_and_a_sum_is_not(read):
    fraction = text(60, 300, "Add") + text(84, 294, "5") + rule(82, 297, 92, 297) + text(82, 307, "16")
    total = lines(60, 400, "Nets", "Total") + lines(200, 400, "120", "340") + rule(199, 403, 218, 403)
    found = read(pdf(fraction + text(96, 300, "of a litre.") + total)).text
    assert found == "Add 5/16 of a litre.\n\nNets | 120\nTotal | 340"


def test_symbol_fonts_and_ligatures(texts):
    document = Pdf(fonts="/greek << /Subtype /Type1 /BaseFont /Symbol >>")
    private = document.font("word", "\uf06d\uf0b3", base="SymbolMT")
    joined = document.font("joined", "ﬁneﬄwa")
    page = (
        text(60, 200, "25")
        + text(75, 200, b"m", font="greek")
        + text(81, 200, "l")
        + text(60, 240, private("\uf0b3"), font="word")
        + text(70, 240, "5")
        + text(80, 240, private("\uf06d"), font="word")
        + text(86, 240, "m")
        + text(60, 280, joined("ﬁne waﬄe"), font="joined")
    )
    assert [each.replace("µ", "μ") for each in texts(document.page(page))] == [
        "25 μl",
        "≥ 5 μm",
        "fine waffle",
    ]


@pytest.mark.parametrize(
    ("shown", "meant"),
    [
        ("םילקש 250 אוה ריחמה", "המחיר הוא 250 שקלים"),
        (".(שדח) USB לבכ", "כבל USB (חדש)."),
        ("say םולש to him", "say שלום to him"),
    ],
)
def test_right_to_left_text_is_in_reading_order(texts, shown, meant):
    document = Pdf()
    encode = document.font("hebrew", sorted(set(shown) - {" "}))
    assert texts(document.page(text(60, 200, encode(shown), font="hebrew"))) == [meant]


def test_japanese_takes_no_spaces_across_or_down(texts):
    sentence = "倉庫の鍵は受付の右側にある青い箱の中に入れてあります。"
    across, down = Pdf(), Pdf()
    for document, place in (
        (across, lambda a, b: (60 + 10 * a, 200 + 14 * b)),
        (down, lambda a, b: (300 - 14 * b, 200 + 10 * a)),
    ):
        encode = document.font("kanji", sorted(set(sentence)))
        document.page(
            "".join(text(*place(n % 16, n // 16), encode(c), font="kanji") for n, c in enumerate(sentence))
        )
        assert texts(document) == [sentence]


HIDDEN = {
    "invisible": text(60, 300, "Secret floor", before="3 Tr"),
    "white": text(60, 300, "Secret floor", before="1 g"),
    "off the page": text(700, 300, "Secret floor"),
    "tiny": text(60, 300, "Secret floor", size=0.4),
    "painted over": text(60, 300, "Secret floor") + patch(55, 285, 200, 306, 0),
    "black on black": patch(55, 285, 200, 306, 0) + text(60, 300, "Secret floor"),
    "clipped": "q 0 0 50 50 re W n " + text(60, 300, "Secret floor") + "Q ",
    "struck out": text(60, 300, "Secret floor") + rule(60, 297, 112, 297),
}


@pytest.mark.parametrize("kind", HIDDEN)
def test_text_that_is_not_shown_as_current_is_left_out(texts, kind):
    on_dark = patch(55, 385, 200, 406, 0.2) + text(60, 400, "White on grey.", before="1 g")
    underlined = text(60, 200, "Underlined.") + rule(60, 201.5, 112, 201.5)
    assert texts(pdf(underlined + HIDDEN[kind] + on_dark)) == ["Underlined.", "White on grey."]


def test_a_struck_figure_does_not_join_the_new_one(texts):
    page = text(60, 200, "Rent 7085 a week", font="mono") + rule(90, 197, 102, 197)
    assert texts(pdf(page)) == ["Rent 85 a week"]


def test_a_correction_on_white_replaces_what_it_covers(texts):
    page = (
        text(60, 200, "Rent 70 a week", font="mono")
        + patch(88, 190, 104, 204, 1)
        + text(90, 200, "85", font="mono")
    )
    assert texts(pdf(page)) == ["Rent 85 a week"]


def test_only_layers_that_are_on_are_read(texts):
    document = Pdf()
    on, off = (document.add(f"<< /Type /OCG /Name ({name}) >>") for name in ("English", "French"))
    document.catalog = f"/OCProperties << /OCGs [{on} {off}] /D << /OFF [{off}] >> >>"
    form = document.add(stream(text(60, 300, "Brouillon"), f"/Subtype /Form /BBox [0 0 600 800] /OC {off}"))
    page = f"/OC /on BDC {text(60, 200, 'Way out')} EMC /OC /off BDC {text(60, 200, 'Sortie')} EMC /form Do"
    resources = f"/Properties << /on {on} /off {off} >> /XObject << /form {form} >>"
    assert texts(document.page(page, resources=resources)) == ["Way out"]


def test_a_damaged_page_is_a_gap_and_a_blank_one_is_not(read):
    document = pdf(text(60, 200, "First."), "", text(60, 300, "Last."))
    document.pages.insert(1, "999 0 R")
    found = read(document)
    assert [(block.text, block.page) for block in found.blocks] == [("First.", 1), ("Last.", 4)]
    assert found.gaps == (Gap("page 2", "It is damaged. Save or scan it again.", 2),)
    with pytest.raises(ExtractionError, match="it is blank"):
        read(pdf(""))


def test_an_underscore_that_is_drawn_as_a_line(texts):
    page = (
        text(60, 200, "max", font="mono") + rule(78.5, 200, 82.5, 200) + text(83, 200, "depth", font="mono")
    )
    assert texts(pdf(page)) == ["max_depth"]


@pytest.mark.parametrize(
    ("shown", "meant"),
    [
        ("(Some 10) Tj 4 Ts (6) Tj 0 Ts ( eggs) Tj", "Some 10^6 eggs"),
        ("(Cut 2) Tj /plain 6 Tf 4 Ts (3) Tj /plain 10 Tf 0 Ts (/) Tj /plain 6 Tf -2 Ts (8) Tj", "Cut 2 3/8"),
        ("(Take log) Tj /plain 6 Tf -2 Ts (2) Tj /plain 10 Tf 0 Ts (64) Tj", "Take log2 64"),
        ("(Some 40 metres) Tj /plain 6 Tf 4 Ts (2) Tj", "Some 40 metres^2"),
    ],
)
def test_figures_at_different_heights_do_not_run_together(texts, shown, meant):
    assert texts(pdf(f"BT /plain 10 Tf 60 600 Td {shown} ET")) == [meant]


def test_text_that_is_drawn_twice_for_a_shadow_is_read_once(texts):
    words = [f"Berth {n}" for n in range(8)]
    assert texts(pdf(lines(60, 200, *words) + lines(60.4, 200.4, *words))) == words


def test_the_holes_that_strikes_leave_are_no_gaps_between_cells(texts):
    shown = (
        "The rent of a berth is 1400 1550 pounds a year",
        "and of a locker it is, 2100 2250 at the most.",
    )
    page = lines(60, 200, *shown, font="mono") + rule(198, 197, 222, 197) + rule(198, 210, 222, 210)
    assert texts(pdf(page)) == [
        "The rent of a berth is 1550 pounds a year and of a locker it is, 2250 at the most."
    ]
