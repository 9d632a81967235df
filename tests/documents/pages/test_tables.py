import pytest

from rushlight_rag.read import Paragraph, Table
from tests.support.pages import grid, lines, pdf, rule, table, text

XS = (60, 160, 330, 420)
HEADER = ("Day", "Boat", "Landed", "Sold")
ROWS = (("Monday", "Guillemot", "410", ""), ("Tuesday", "Sea Pink", "", "395"), ("", "Tern", "88", "12"))


def test_empty_cells_keep_their_columns_and_prose_stays_out(read):
    before, after = "The catch of the week, in kilograms, as the harbour master weighed it:", "No more."
    page = text(60, 200, before) + table(XS, 220, HEADER, *ROWS) + text(60, 285, after)
    blocks = read(pdf(page)).blocks
    assert blocks == (Paragraph(before, 1), Table(HEADER, ROWS, 1), Paragraph(after, 1))
    assert [round(box[3] * 800 - 2.5) for box in blocks[1].boxes] == [220, 235, 250, 265]


def test_a_table_drawn_a_column_at_a_time(read):
    page = "".join(
        lines(x, 200, *cells) for x, cells in zip(XS, zip(HEADER, *ROWS, strict=True), strict=True)
    )
    assert read(pdf(page)).blocks == (Table(HEADER, ROWS, 1),)


def test_figures_at_the_right_belong_to_a_name_at_the_left(read):
    page = table((60, 200, 300), 200, ("Item", "In", "Out")) + table(
        (60, 250, 350), 215, ("Rope", "14.00", ""), ("Tar", "", "9.50"), ("Oars", "3.00", "1.00")
    )
    assert read(pdf(page)).text == "Item | In | Out\nRope | 14.00 | \nTar |  | 9.50\nOars | 3.00 | 1.00"


def test_cells_wrap_without_lines(read):
    page = table(
        XS[:3],
        200,
        ("Part", "Fault", "Cost"),
        ("Winch", "The pawl slips under a", "40"),
        ("", "heavy load", ""),
        ("Bilge pump and", "Blocked", "15"),
        ("its hose", "", ""),
        ("Mast", "Sound", "0"),
    )
    assert read(pdf(page)).blocks[0].rows == (
        ("Winch", "The pawl slips under a heavy load", "40"),
        ("Bilge pump and its hose", "Blocked", "15"),
        ("Mast", "Sound", "0"),
    )


def test_two_columns_of_wrapped_cells_are_no_columns_of_prose(read):
    rows = [
        (
            f"When the {thing} on the quay is",
            "showing from the mast",
            "Boats must wait at the outer",
            f"buoy for {time}",
        )
        for thing, time in (("red flag", "an hour"), ("black ball", "the pilot"), ("blue lamp", "the tide"))
    ]
    page = "".join(
        lines(60, 200 + 36 * n, *r[:2]) + lines(260, 200 + 36 * n, *r[2:]) for n, r in enumerate(rows)
    )
    assert read(pdf(page)).text.splitlines() == ["{} {} | {} {}".format(*row) for row in rows]


def test_ruled_cells_wrap_and_merge(read):
    page = (
        grid((50, 150, 350), (190, 226, 280))
        + "".join(rule(150, y, 350, y) for y in (208, 262))
        + rule(250, 208, 250, 280)
        + text(55, 212, "Crew")
        + text(230, 203, "Hours")
        + table((155, 255), 221, ("Day", "Night"))
        + text(55, 255, "Deck")
        + lines(155, 240, "Six, or", "Eight in May")
        + table((155, 255), 275, ("4", "2"))
    )
    assert read(pdf(page)).blocks == (
        Table(
            ("Crew", "Hours Day", "Hours Night"),
            (("Deck", "Six, or Eight in May", ""), ("Deck", "4", "2")),
            1,
        ),
    )


def test_a_statement_with_lines_only_between_its_columns(read):
    rows = (*ROWS[:2], ("Friday", "Tern", "88", "12"))
    page = grid((55, 155, 325, 415, 500), (188, 204, 300)) + table(XS, 200, HEADER, *rows)
    assert read(pdf(page)).blocks == (Table(HEADER, rows, 1),)


def test_a_table_over_pages_keeps_its_header_whether_or_not_it_is_repeated(read):
    rest = (("Friday", "Puffin", "", "7"), ("Sunday", "Skua", "", "9"))
    last = (("Monday", "Auk", "", "5"),)
    pages = (
        table(XS, 60, HEADER, *ROWS, pitch=22),
        table(XS, 60, HEADER, *ROWS[::-1], pitch=22),
        table(XS, 60, *rest),
        table(XS, 60, *last),
    )
    assert read(pdf(*pages)).blocks == tuple(
        Table(HEADER, rows, page) for page, rows in enumerate((ROWS, ROWS[::-1], rest, last), start=1)
    )


def test_lists_labels_and_contents_are_no_tables(texts):
    page = (
        table((60, 90), 200, ("1.", "Cast off."), ("2.", "Steer north."))
        + table((60, 160), 300, ("Skipper:", "Ada Marsh"), ("Berth:", "12"))
        + table((60, 300), 400, ("Tides" + " ." * 30, "3"), ("Winds" + " ." * 30, "8"))
    )
    assert texts(pdf(page)) == [
        *("1. Cast off.", "2. Steer north.", "Skipper: Ada Marsh", "Berth: 12", "Tides … 3", "Winds … 8")
    ]


def test_a_printed_spreadsheet_whose_cells_nearly_touch(read):
    rows = (("2024-05-02", "Hall hire", "3"), ("2024-05-03", "Stamps", "15"))
    page = table((60, 125, 200), 200, ("Date", "Entry", "Out")) + table((60, 113, 222), 215, rows[0])
    page += table((60, 113, 212), 230, rows[1])
    assert read(pdf(page)).blocks == (Table(("Date", "Entry", "Out"), rows, 1),)


def test_columns_of_prose_right_below_a_table_that_shares_their_gutter(read):
    left = (
        "The boats came in early on account",
        "of the fog that lay over the bar all",
        "through the afternoon.",
    )
    right = ("Prices were lower than they have", "been at any sale since the new hall", "was opened in May.")
    page = table(XS, 200, HEADER, *ROWS[:2]) + table((60, 330), 246, *zip(left, right, strict=True))
    assert read(pdf(page)).blocks == (
        Table(HEADER, ROWS[:2], 1),
        Paragraph(" ".join(left), 1),
        Paragraph(" ".join(right), 1),
    )


@pytest.mark.parametrize("drop", [0, 6, 12], ids=["top", "middle", "foot"])
def test_a_wrapped_cell_is_whole_wherever_the_rest_of_its_row_stands(read, drop):
    page = (
        table(XS, 200, HEADER, ROWS[0], pitch=17)
        + lines(160, 234, "Pride of the Western", "Isles", pitch=12)
        + table(XS, 234 + drop, ("Friday", "", "", "7"))
        + table(XS, 263, ROWS[1])
    )
    rows = (ROWS[0], ("Friday", "Pride of the Western Isles", "", "7"), ROWS[1])
    assert read(pdf(page)).blocks == (Table(HEADER, rows, 1),)


SPARSE = {
    "small letters": (
        ("today", "the tern", "a few", "not any"),
        ("later", "", "some", ""),
        ("never", "auk", "", ""),
    ),
    "a small first letter": (ROWS[0], ("eDay", "Tern", "", ""), ROWS[1]),
    "a lone cell": (ROWS[0], ("", "Puffin", "", ""), ("Friday", "Skua", "", ""), ROWS[1]),
    "a lone sum": (*ROWS[:2], ("", "", "", "395")),
    "a long entry": (ROWS[0], ("Friday", "Pride of the Western Isles and her tender", "", "7"), ROWS[1]),
    "a long label": (ROWS[0], ("Boats that came in after the bell was rung", "", "", ""), ROWS[1]),
}


@pytest.mark.parametrize(("kind", "pitch"), list(zip(SPARSE, (15, 15, 19, 19, 15, 15), strict=True)))
def test_sparse_rows_keep_to_themselves_and_to_their_columns(read, kind, pitch):
    page = table(XS, 200, HEADER, *SPARSE[kind], pitch=pitch)
    assert read(pdf(page)).blocks == (Table(HEADER, SPARSE[kind], 1),)


@pytest.mark.parametrize("pitch", [12, 15])
def test_empty_rows_between_groups_do_not_make_the_others_wrap(read, pitch):
    rows = (
        ("2 May", "Tern", "4.00", ""),
        ("3 May", "Auk", "", "9.00"),
        ("4 May", "Skua", "", ""),
        ("5 May", "Auk", "", "1.00"),
    )
    page = table(XS, 200, HEADER, rows[0], ("",) * 4, rows[1], ("",) * 4, *rows[2:], pitch=pitch)
    assert read(pdf(page)).blocks == (Table(HEADER, rows, 1),)


def test_rows_far_apart(read):
    assert read(pdf(table(XS, 200, HEADER, *ROWS, pitch=40))).blocks == (Table(HEADER, ROWS, 1),)


def test_names_centred_over_words_at_the_left_and_figures_at_the_right(read):
    rows = (("Ada", "4", ""), ("Ben", "", "9"))
    page = table((100, 220, 340), 200, ("Name", "In", "Out")) + table((60, 270, 390), 215, *rows)
    assert read(pdf(page)).blocks == (Table(("Name", "In", "Out"), rows, 1),)


def test_a_first_row_of_figures_is_no_header_unless_they_are_years(read):
    prices = (("Rope", "14.00", "3"), ("Tar", "9.50", "12"))
    (block,) = read(pdf(table(XS[:3], 200, *prices))).blocks
    assert block == Paragraph("Rope | 14.00 | 3\nTar | 9.50 | 12", 1)
    assert [block.text[r.start : r.end] for r in block.regions] == block.text.splitlines()
    years, rows = ("Boat", "2025", "2026"), (("Tern", "410", "395"),)
    assert read(pdf(table(XS[:3], 200, years, *rows))).blocks == (Table(years, rows, 1),)
