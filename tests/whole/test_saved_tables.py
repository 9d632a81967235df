"""A table gives the same figures however it was saved."""

import random
from decimal import Decimal

import pytest

from rushlight_rag import Passage
from rushlight_rag.chunk import chunk_document
from rushlight_rag.ground.tables.amounts import notation_of
from rushlight_rag.ground.tables.grids import read_grids
from rushlight_rag.read.document import Document, Table
from tests.support import pages
from tests.support.embedder import WordEmbedder
from tests.support.office import odf
from tests.support.tables import WRITERS

ROWS = [(f"Part {n}", "Bolts" if n % 3 else "Nuts", 100 + 7 * n) for n in range(80)]
TOTAL = sum(row[2] for row in ROWS)
GRID = [("Item", "Kind", "Cost"), *ROWS, ("Total", "", TOTAL)]


def markdown(rows):
    header, *body = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    return "\n".join([header, "|---" * len(rows[0]) + "|", *body])


def pdf(rows):
    cells = [tuple(map(str, row)) for row in rows]
    return bytes(pages.pdf(*(pages.table([60, 200, 340], 60, *part) for part in (cells[:45], cells[45:]))))


def test_every_format(asker):
    writers = {
        **{name: WRITERS[name] for name in ("csv", "xlsx", "docx", "html")},
        "md": markdown,
        "pdf": pdf,
    }
    ask = asker({f"parts.{suffix}": write(GRID) for suffix, write in writers.items()})
    for suffix in writers:
        assert f"is {TOTAL}, over all 80 rows of parts.{suffix}" in ask(f"Total cost in parts.{suffix}?")
    cited = ask.answer("Which item has the highest cost in parts.pdf?").citations[0]
    assert (cited.source.passage.page, [region.page for region in cited.regions]) == (2, [2])
    assert ask("What is the total cost?").count("The total") == 1, "Copies count once."


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        (["$1,200.50", "$99", "($300.25)", "-$0.25"], "$999.00"),
        (["1.200,50 €", "99 €", "1.000 €", "5,- €"], "2.304,50 €"),
        (["1 200,5", "2\u00a0000", "−0,5"], "3 200,0"),
        (["CHF 1'200.00", "CHF 800.10"], "CHF 2'000.10"),
        (["1,200", "950", "12,000,000"], "12,002,150"),
        (["1.200", "950"], "2.150"),
        (["1.250", "0.125"], "1.375"),
        (["1,23,456", "44*", "500[2]"], "124,000"),
        (["$1.5k", "$2 million", "$500"], "$2002000"),
        (["0.1", "0.2", "1E-1"], "0.4"),
        (["12 kg", "3.5kg"], "15.5 kg"),
    ],
)
def test_figures_as_people_write_them(cells, total):
    notation = notation_of(cells, None)
    amounts = list(map(notation.read, cells))
    assert notation.write(sum((amount.value for amount in amounts), Decimal()), amounts[0].unit) == total


@pytest.mark.parametrize(
    "cell", ["INV-001", "00123", "229.077.5154", "2031-03-04", "10-15", "12:30", "about 40"]
)
def test_what_is_no_figure(cell):
    assert notation_of([], None).read(cell) is None


CASES = {
    "titled": (
        "Ausgaben 2031;;\n;;\nDatum;Posten;Betrag\n03.01.2031;Miete;1.200,00 €\n;;\n"
        "14.02.2031;Strom;85,50 €\n20.02.2031;Miete;1.200,00 €\n;Summe;2.485,50 €\nStand: März;;",
        {
            "Wie hoch ist der Betrag insgesamt?": ["2.485,50 €, over all 3"],
            "Total Betrag in February?": ["1.285,50"],
        },
    ),
    "subtotals": (
        "Item,Team,Hours\nA,Red,5\nB,Red,7\nRed subtotal,,12\n"
        "C,Blue,1\nD,Blue,2\nSubtotal,,3\nGrand Total,,15",
        {"Total hours?": ["is 15, over all 4"], "Highest hours?": ["B has"]},
    ),
    "unlabelled": ("Item,Hours\nA,5\nB,7\nC,9\n,21", {"Total hours?": ["is 21, over all 3"]}),
    "stale": (
        "Item,Hours\nA,5\nB,7\nC,9\nTotal,12",
        {"Total hours?": ["is 21,", "It states 12, which differs"]},
    ),
    "namesake": (
        "Firm,City,Amount\nTotal Energies,Paris,50\nAcme,Oslo,7\nTotal Wine,Rome,9",
        {"Sum of amount?": ["is 66, over all 3"]},
    ),
    "gaps": (
        "Item,Amount\nA,5\nB,\nC,n/a\nD,about 9\nE,7\nF,6",
        {"Average amount?": ["is 6,", "3 rows with no figure under Amount, such as “about 9”"]},
    ),
    "currencies": ("Item,Amount\nA,$5\nB,€7\nC,$6", {"Total amount?": ["$11 and €7", "kept apart"]}),
    "currency column": (
        "Item,Amount,Currency\nA,5,USD\nB,7,EUR\nC,6,USD",
        {"Total amount?": ["11", "7", "kept apart"]},
    ),
    "american": (
        "Date,Amount\n01/02/2031,1\n01/25/2031,2\n02/01/2031,4",
        {"Total amount in January?": ["is 3,"]},
    ),
    "british": (
        "Date,Amount\n01/02/2031,1\n25/01/2031,2\n02/01/2031,4",
        {"Total amount in January?": ["is 6,"]},
    ),
    "either way": (
        "Date,Amount\n01/02/2031,1\n02/01/2031,4\n03/01/2031,2",
        {"Total amount in January?": ["is 6,", "01/02/2031 was read as 1 February 2031"]},
    ),
    "year and month": (
        "Year,Month,Visitors\n2030,May,10\n2031,May,20\n2031,June,40\n2031,July,80",
        {"Total visitors since June 2031?": ["is 120,"], "Total visitors in May?": ["is 30,"]},
    ),
    "pivot": (
        "Team,Item,Hours\nRed,A,5\n,B,7\nBlue,C,1\n,D,2\n,E,4",
        {"Total hours for Blue?": ["is 7, over the 3"]},
    ),
    "sections": (
        "Item,Owner,Hours\nRed,,\nA,Jo,5\nB,Al,7\nBlue,,\nC,Jo,1\nD,Al,2",
        {"Total hours for Blue?": ["is 3, over the 2"], "How many rows?": ["There are 4 rows"]},
    ),
    "prices": ("Item,Qty,Unit price\nA,2,1.50\nB,10,0.25", {"Total value?": ["Qty × Unit price is 5.50"]}),
    "separator": ('Item,Note,Amount\nA,ok,5\nB,"this | that",7', {"Total amount?": ["is 12, over all 2"]}),
    "dearest": (
        "Item,Qty,Unit price\nA,2,1.50\nB,90,0.25",
        {"Which item is the most expensive?": ["A has the"]},
    ),
    "chance": (
        "Food,Calories\nKale,50\nFigs,150\nCorn,200",
        {"Which food has the most calories?": ["Corn has"]},
    ),
    "months across": (
        "Team,Jan,Feb,Total\nRed,1,2,3\nBlue,10,1,11\nTotal,11,3,14",
        {"Which team spent the most?": ["Blue has", ", 11,"], "Total for Red?": ["is 3, over the 2 cells"]},
    ),
    "marks": (
        "Name,Maths,Art\nAbe,90,10\nBea,40,95\nCal,85,20",
        {
            "How many scored above 80 in maths?": ["are 2 rows"],
            "Who got the highest mark in art?": ["Bea has"],
        },
    ),
    "three places": (
        "Item;Weight\nA;1,250\nB;2,375\nC;4",
        {"Total weight?": ["is 3,629,", "The comma in 1,250 was read as marking thousands."]},
    ),
    "three places, settled": ("Item;Weight\nA;1,250\nB;2,375\nC;0,5", {"Total weight?": ["is 4,125,"]}),
    "units below": ("Item,Qty,Amount\n,-,$\nA,1,5\nB,2,7", {"How many rows?": ["There are 2 rows"]}),
    "serial dates": ("Date,Amount\n47862,1\n47882,2\n47899,4", {"Total amount in February 2031?": ["is 6,"]}),
    "typed loosely": (
        "Team,Hours\nRed,５\nRed.,7\nＲｅｄ,1\nBlue,9",
        {"Which team has the most hours?": ["Red has", ", 13,"]},
    ),
    "spending": (
        "Payee,Category,Amount\nTesco,Food,30\nAldi,Food,35\nShell,Fuel,50\nTesco,Home,25",
        {
            "What did I spend the most on?": ["Food has", ", 65,"],
            "Where did I spend the most?": ["Tesco has", ", 55,"],
            "Total amount of everything but fuel?": ["is 90,"],
        },
    ),
    "one column": ("Amount\n5\n7\n9", {"Total amount?": ["is 21, over all 3"]}),
    "spelling": ("Team,Hours\nRed,5\nred,7\nRED ,1\nBlue,2", {"Total hours for red?": ["is 13,"]}),
}


@pytest.fixture(scope="module")
def ask(asker):
    return asker({f"table{number}.csv": text for number, (text, _) in enumerate(CASES.values())})


@pytest.mark.parametrize("name", CASES)
def test_untidy_tables(ask, name):
    for question, phrases in CASES[name][1].items():
        answer = ask(f"table{list(CASES).index(name)}.csv: {question}")
        assert [phrase for phrase in phrases if phrase not in (answer or "")] == [], answer


def test_sheets_with_one_header_are_one_table_and_others_stay_apart(asker):
    def sheet(name, *rows):
        cells = ("".join(f"<table-cell><p>{cell}</p></table-cell>" for cell in row) for row in rows)
        return f'<table name="{name}">{"".join(f"<table-row>{row}</table-row>" for row in cells)}</table>'

    header = ("Item", "Cost")
    body = sheet("Home", header, ("Rent", 700), ("Food", 200), ("Total", 900))
    body += sheet("Office", header, ("Rent", 300), ("Ink", 40)) + sheet(
        "Cars", ("Car", "Miles"), ("A", 5), ("B", 6)
    )
    ask = asker({"book.ods": odf("spreadsheet", body)})
    assert ask("What is the total cost?").splitlines()[:3] == [
        "The total of Cost is 1240, over all 4 rows of book.ods.",
        "- Home: 900",
        "- Office: 340",
    ]
    assert "is 340," in ask("What is the total cost on the Office sheet?")
    assert "is 11, over all 2 rows of book.ods (Cars)" in ask("What are the total miles?")


def test_sheets_that_restate_the_same_things_are_not_added_unasked(asker):
    sheets = {"Budget": [("Rent", 700), ("Food", 200)], "Actual": [("Rent", 750), ("Food", 100)]}
    text = "\n\n".join(f"# {name}\n\n{markdown([('Item', 'Cost'), *rows])}" for name, rows in sheets.items())
    ask = asker({"plan.md": text})
    assert sorted(ask("What is the total cost?").split("\n\n")) == [
        "Added together, they come to 1750.",
        "The total of Cost is 850, over all 2 rows of plan.md (Actual).",
        "The total of Cost is 900, over all 2 rows of plan.md (Budget).",
    ]
    assert (
        ask("What is the total actual cost?")
        == "The total of Cost is 850, over all 2 rows of plan.md (Actual)."
    )


def test_a_table_among_prose_is_not_counted_by_a_stray_word(asker):
    prose = " ".join(f"Part {n} of the story was shot in winter, as season two was." for n in range(12))
    cast = markdown([("Role", "Note"), ("Cook", "All episodes"), ("Pilot", "Late episodes"), ("Dog", "Once")])
    prepared = asker({"show.md": f"# Harbour\n\n{prose}\n\n{cast}"}).prepare("How many episodes has Harbour?")
    assert prepared.citations is None
    assert asker({"cast.md": cast}).prepare("How many episodes has the Dog?").citations is None


def test_files_that_fit_alike_are_each_answered_and_filters_hold(asker):
    long = "Item,Amount\n" + "".join(f"Pen {n},1\n" for n in range(600))
    ask = asker(
        {
            "spend-2030.csv": (long, {"year": 2030}),
            "spend-2031.csv": ("Item,Amount\nA,5\nB,7", {"year": 2031}),
        }
    )
    answer = ask.answer("What is the total amount?")
    assert sorted(c.source.title for c in answer.citations) == ["spend-2030.csv", "spend-2031.csv"]
    for only in (
        ask("Total amount in 2031?"),
        ask("Total amount?", where={"type": "gt", "key": "year", "value": 2030}),
    ):
        assert ("is 12," in only, "2030" in only) == (True, False)
    assert ask.answer("Total amount in spend-2031.csv").sources[0].passage.attributes == {"year": 2031}


@pytest.mark.parametrize("seed", range(25))
def test_a_table_comes_back_from_its_chunks_however_wide(seed):
    choose = random.Random(seed)
    width = choose.choice([2, 3, 12, 45])

    def cell(row, column):
        sentences = " ".join(f"Remark {n} is on row {row}." for n in range(choose.choice([1, 3, 60])))
        return choose.choices([str(row * 50 + column), "", sentences], [12, 3, 1])[0]

    header = tuple(f"Column {n}" for n in range(width))
    rows = [(f"Row {row // 2}", *(cell(row, n) for n in range(1, width - 1)), f"{row}") for row in range(12)]
    chunks = chunk_document(Document((Table(header, tuple(rows)),)), WordEmbedder().count_tokens, 128)

    (grid,) = read_grids([Passage(chunk.text, layout=chunk.layout) for chunk in chunks])

    assert (grid.names, [row.cells for row in grid.rows]) == (header, rows)
