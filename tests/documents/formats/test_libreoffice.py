"""One document gives the same facts in each format. tools/office_fixtures.py wrote the files."""

import gzip
from pathlib import Path

import pytest

from rushlight_rag.read import Heading

FOLDER = Path(__file__).parents[2] / "fixtures" / "office"
ROOMS = [
    "Floor | Room | Keys",
    "Ground | Hall | 2",
    "Ground | Store | 5",
    "Attic |  | 1",
    "Cellar | Not let | Not let",
]
CHART = ["Visitors by season", "Category | Visitors", "Spring | 310", "Autumn | 145"]
TANK = "The tank holds 10^4 litres of H2O, with 5 μg of lead. Żółć, Привет, 東京."
LEASE = [
    *("1 Terms", "1.1 Money", "The deposit is 850 pounds.", "Notice takes thirty days."),
    *("Rent rises yearly.[1]", "[1] By the index of prices."),
    *("The roof is sound.", "Comment by Clerk: Surveyed in March."),
    *("1.2 Duties", "IV. Sweep the yard.", "V. Keep clear", "(a) the gate, and", "(b) the drain."),
    *("And further:", "VI. Lock up.", *ROOMS, TANK),
    *("Each tenant pays (n+1)/12 of the bill.", "See the box.", "No fires in the yard."),
]
# LibreOffice saves this chart without its categories, and into RTF as a picture.
BARE_CHART = [*CHART[:2], " | 310", " | 145"]


def saved(name):
    path = FOLDER / name
    return path.read_bytes() if path.exists() else gzip.decompress(path.with_name(f"{name}.gz").read_bytes())


@pytest.mark.parametrize(
    ("kind", "chart"),
    [("fodt", CHART), ("docx", CHART), ("odt", BARE_CHART), ("doc", BARE_CHART), ("rtf", [])],
)
def test_a_text_document(lines, read, kind, chart):
    assert lines("upload", saved(f"lease.{kind}")) == [*LEASE, *chart, "Page margins", "Mill Lane Trust"]
    assert read("upload", saved(f"lease.{kind}"))[:2] == [Heading("1 Terms", 1), Heading("1.1 Money", 2)]


@pytest.mark.parametrize("kind", ["html", "epub"])
def test_what_the_exports_for_the_web_keep_of_it(lines, kind):
    facts = {"The deposit is 850 pounds.", *ROOMS, TANK, "No fires in the yard."}
    assert facts <= set(lines("upload", saved(f"lease.{kind}")))


@pytest.mark.parametrize("kind", ["fods", "ods", "xlsx", "xls"])
def test_a_workbook(lines, kind):
    assert lines("upload", saved(f"budget.{kind}")) == [
        *("Works", "Repairs for the year", "Trade | Job | Cost | Share | Load | Due | Time | Depth"),
        "Mason | Wall | 1,234.50 € | 12.5% | 80.0 kg | 1 May 2024 | 36:00 | 2 3/8",
        "Mason | Step | -20.00 € |  |  | June",
        "Total | 10^3 bricks | 1,214.50 €",
        *("Comment on B5 (Step) by Clerk: Ask about lime.", "Quotes lapse in June."),
        *(
            "Rota",
            "Day | Opens",
            "Monday | Ines",
            "Friday | Piet",
            "Key | Holder",
            "Shed | Omar",
            "Gate | Wen",
            "☒ Rota agreed",
        ),
    ]


@pytest.mark.parametrize("kind", ["fodp", "odp", "pptx"])
def test_a_deck(lines, read, kind):
    assert lines("upload", saved(f"talk.{kind}")) == [
        *("Opening", "a) Unlock.", "b) Air the rooms.", "We had 10^3 guests.", "Thank the wardens."),
        *("Rooms", *ROOMS, *CHART, "Comment by Clerk: Count the keys again."),
    ]
    assert [block.page for block in read("upload", saved(f"talk.{kind}"))] == [1] * 5 + [3] * 5


@pytest.mark.parametrize("kind", ["fodg", "odg"])
def test_a_drawing(lines, kind):
    assert lines("upload", saved(f"plan.{kind}")) == ["Page 1", "Yard, 40 m^2", "Well"]


@pytest.mark.parametrize("kind", ["fodt", "odt", "docx", "doc", "rtf"])
def test_word_art_is_read_and_a_large_picture_awaits_ocr(document, kind):
    found = document("upload", saved(f"notice.{kind}"))
    assert found.text == "Come early.\n\nGrand sale"
    assert [(gap.part, gap.awaits_ocr) for gap in found.gaps] == [("a large picture", True)]
