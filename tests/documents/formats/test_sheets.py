import datetime
import io
import struct

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment

from rushlight_rag.read import Heading, Table
from tests.support.office import odf, sheet_xlsx
from tests.support.tables import WRITERS, biff, brt, wide, xls, xlsb


def workbook(*rows, change=lambda sheet: None):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", WRITERS)
def test_one_table_reads_the_same_from_each_format(read, kind):
    rows = [["Item", "Count", "Price"], ["Nail", 200, 0.25], ["Saw", "", 12.5]]
    table = Table(("Item", "Count", "Price"), (("Nail", "200", "0.25"), ("Saw", "", "12.5")))
    assert read(f"a.{kind}", WRITERS[kind](rows))[-1] == table


def test_values_are_shown_under_their_title_and_names(read):
    def change(sheet):
        sheet["B4"].number_format, sheet["C4"].number_format, sheet["D4"].number_format = (
            "00000",
            "0%",
            "mm-dd-yy",
        )

    rows = (
        [None, "Price list"],
        [],
        [None, "Zip", "Rate", "From", "Paid"],
        [None, 501, 0.07, datetime.date(2024, 2, 1), True],
    )
    assert read("a.xlsx", workbook(*rows, change=change)) == [
        Heading("Sheet", 1),
        Heading("Price list", 2),
        Table(("Zip", "Rate", "From", "Paid"), (("00501", "7%", "2024-02-01", "TRUE"),)),
    ]


def test_merged_names_head_each_column_below_them(lines):
    def merge(sheet):
        for cells in "A1:A2", "B1:C1", "D1:E1", "B4:C4":
            sheet.merge_cells(cells)

    rows = (
        ["Shop", "Sales", None, "Costs"],
        [None, 2023, 2024, 2023, 2024],
        ["Quay", 1, 2, 3, 4],
        ["Hill", "shut", None, 5, 6],
    )
    assert lines("a.xlsx", workbook(*rows, change=merge))[1:] == [
        "Shop | Sales 2023 | Sales 2024 | Costs 2023 | Costs 2024",
        "Quay | 1 | 2 | 3 | 4",
        "Hill | shut | shut | 5 | 6",
    ]


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("rows", "headers"),
    [
        ("Name,Fee;Ada,1;Bo,2;;Town,People;Oslo,7", ["Name Fee", "Town People"]),
        (
            "Name,Fee;Ada,1;Bo,2;;Towns;Town,People,Area,Lakes,Hills;Oslo,7,3,4,5",
            ["Name Fee", "Town People Area Lakes Hills"],
        ),
        ("Name,Role;Ada,Cook;Bo,Host;;Van,Colour,Driver;Big,Red,Cy", ["Name Role", "Van Colour Driver"]),
        ("Name,Fee;Ada,1;Bo,2;;Cy,3;Di,4", ["Name Fee"]),
        ("Name,Fee;Ada,1;Bo,2;;Juniors;Cy,3;Di,4", ["Name Fee"]),
        ("Name,Fee;Ada,1;Bo,2;;Cy,n/a;Di,4", ["Name Fee"]),
        ("Name,Fee,,Town,People;Ada,1,,Oslo,7;,,,Bern,2", ["Name Fee", "Town People"]),
        ("Year,Rain,,Year,Snow;2020,1,,1990,7;2021,3,,1991,2", ["Year Rain", "Year Snow"]),
        ("Name,Fee,,Code,Sum;Ada,1,,101,7;Bo,3,,102,2;,,,103,4;,,,104,5", ["Name Fee", "Code Sum"]),
        ("No,Work,,,Unit,Hours;1,Strip and paint the doors of the hall,,,each,2", ["No Work Unit Hours"]),
        ("Name,Fee,,,Room,Seats;Ada,1,,,101,7", ["Name Fee", "Room Seats"]),
        ("Name,Fee,,Year,Rain;Ada,1,,2020,7;Bo,3,,2021,2", ["Name Fee", "Year Rain"]),
        ("Name,Fee;Ada,1,,Room,Seats;Bo,3,,101,2;Cy,4,,102,6", ["Name Fee", "Room Seats"]),
        ("Name,Note,,Van,Driver;Ada,Away until the end of the month,,Red,Cy", ["Name Note", "Van Driver"]),
        ("Line,Plan,,Actual,Gap;Rent,10,,12,2;Heat,5,,4,-1", ["Line Plan Actual Gap"]),
    ],
)
def test_each_table_in_a_sheet_keeps_its_own_names(read, kind, rows, headers):
    blocks = read(f"a.{kind}", WRITERS[kind]([row.split(",") for row in rows.split(";")]))
    assert [" ".join(block.header) for block in blocks if isinstance(block, Table)] == headers


def test_merged_and_hidden_columns_part_no_table(lines):
    def change(sheet):
        sheet.merge_cells("B1:C1")
        sheet.merge_cells("B2:C2")
        sheet.column_dimensions["F"].hidden = True

    rows = (
        ["No", "Work", None, "By", "Van", "Cost", "Day", "Site"],
        [1, "Paint", None, "Jo", "Red", 5, "Mon", "Hall"],
    )
    assert lines("a.xlsx", workbook(*rows, change=change))[-1] == "1 | Paint | Jo | Red | Mon | Hall"


def test_what_is_hidden_is_left_out_with_its_comments_and_a_filter_is_a_gap(document):
    def hide(sheet):
        sheet.row_dimensions[3].hidden = sheet.column_dimensions["B"].hidden = True
        sheet["A3"].comment, sheet["C2"].comment = Comment("Unseen", "Jo"), Comment("Jo:\nPer box", "Jo")
        sheet.auto_filter.ref = "A1:C3"
        sheet.auto_filter.add_filter_column(0, ["Tea"])

    found = document("a.xlsx", workbook(["Item", "Cost", "Price"], ["Tea", 1, 3], ["Jam", 2, 4], change=hide))
    assert found.text == "Sheet\n\nItem | Price\nTea | 3\n\nComment on C2 (Tea) by Jo: Per box"
    assert [gap.part for gap in found.gaps] == ["some rows in the sheet Sheet"]


ROW = '<row><c t="inlineStr"><is><t>Sum</t></is></c>{}</row>'
OPEN_ROW = (
    '<table name="Stock"><table-row><table-cell><p>Sum</p></table-cell>'
    '<table-cell formula="of:=1"/></table-row></table>'
)


@pytest.mark.parametrize(
    "file",
    [
        sheet_xlsx(ROW.format("<c><f>1+1</f><v/></c>")),
        sheet_xlsx(ROW.format("<c><f>1+1</f><v>0</v></c>"), settings='<calcPr fullCalcOnLoad="1"/>'),
        odf("spreadsheet", OPEN_ROW),
    ],
    ids=["none", "a stand-in", "ods"],
)
def test_a_formula_with_no_saved_value_is_a_gap(document, file):
    found = document("upload", file)
    assert found.text == "Stock\n\nSum | [no saved value]"
    assert [gap.part for gap in found.gaps] == ["the formula at B1 in the sheet Stock"]


@pytest.mark.parametrize("result", [bytes(8), b"\3\0\0\0\0\0\xff\xff"], ids=["zero", "empty"])
def test_a_stand_in_result_in_xls_is_a_gap_unless_a_spreadsheet_program_saved_it(document, result):
    sheet = biff(0x203, struct.pack("<3Hd", 0, 0, 0, 7)) + biff(0x06, struct.pack("<3H", 0, 1, 0) + result)
    assert [gap.part for gap in document("a.xls", xls(sheet)).gaps] == ["the formula at B1 in the sheet A"]
    assert document("a.xls", xls(sheet, definitions=biff(0x1C1, bytes(8)))).gaps == ()


def test_each_cell_of_an_array_formula_with_no_saved_values_is_a_gap(document):
    cells = '<c><f t="array" ref="B1:C1">A1</f><v>0</v></c><c><v>0</v></c><c><v>0</v></c>'
    found = document("a.xlsx", sheet_xlsx(ROW.format(cells), settings='<calcPr fullCalcOnLoad="1"/>'))
    assert found.text == "Stock\n\nSum | [no saved value] | [no saved value] | 0"


def test_a_formula_that_gave_zero_or_nothing_is_none(lines):
    cells = '<c><f>1-1</f><v>0</v></c><c t="str"><f>""</f><v/></c><c t="d"><v>1900-03-01</v></c>'
    assert lines("a.xlsx", sheet_xlsx(ROW.format(cells))) == ["Stock", "Sum | 0 | 61"]


def test_xlsb_keeps_formats_merges_and_what_is_hidden_or_struck(lines):
    def font(flags):
        return brt(43, struct.pack("<2xH17x", flags) + wide("Arial"))

    def row(number, *cells, flags=0):
        values = (brt(kind, struct.pack("<II", column, style) + data) for column, kind, style, data in cells)
        return brt(0, struct.pack("<I7xB5x", number, flags)) + b"".join(values)

    styles = brt(44, b"\xa4\0" + wide('0.00" zł"')) + font(0) + font(8) + brt(47, bytes(6)) + brt(617)
    styles += b"".join(brt(47, struct.pack("<2xHH", *style)) for style in [(0, 0), (164, 0), (0, 1)])
    number = struct.pack("<i", 1250 << 2 | 3)
    sheet = (
        row(0, (0, 6, 0, wide("Kind")), (1, 6, 0, wide("Price")), (2, 6, 0, wide("Was")))
        + row(1, (0, 6, 0, wide("Bread")), (1, 2, 1, number), (2, 2, 2, number))
        + row(2, (1, 9, 1, struct.pack("<d", 3)))
        + row(3, (0, 6, 0, wide("Unseen")), flags=0x10)
        + brt(176, struct.pack("<4I", 1, 2, 0, 0))
    )
    assert lines("a.xlsb", xlsb(sheet, styles=styles)) == [
        "Stock",
        "Kind | Price | Was",
        "Bread | 12.50 zł",
        "Bread | 3.00 zł",
    ]


def test_an_xls_string_may_change_its_width_from_one_record_to_the_next(lines):
    strings = biff(0xFC, struct.pack("<IIHB", 1, 1, 6, 0) + b"Caf") + biff(
        0x3C, b"\1" + "é ż".encode("utf-16-le")
    )
    assert lines("a.xls", xls(biff(0xFD, bytes(10)), definitions=strings)) == ["A", "Café ż"]


@pytest.mark.parametrize("content", ["<table><tr><td>Item<td>Price<tr><td>Tea<td>3", "Item\tPrice\nTea\t3\n"])
def test_a_report_that_is_only_named_xls_is_read(lines, content):
    assert lines("a.xls", content) == ["Item | Price", "Tea | 3"]


def test_a_group_of_one_column_beside_a_merged_one_is_a_name_too(lines):
    rows = ["Who", None, "Owes"], ["Name", "Town", "Fee"], ["Ada", "Oslo", 3]
    file = workbook(*rows, change=lambda sheet: sheet.merge_cells("A1:B1"))
    assert lines("a.xlsx", file)[1:] == ["Who Name | Who Town | Owes Fee", "Ada | Oslo | 3"]


def test_a_chart_that_leaves_its_values_to_the_cells_is_no_gap(lines):
    def draw(sheet):
        chart = BarChart()
        chart.title = "Fees owed"
        chart.add_data(Reference(sheet, 2, 1, 2, 2), titles_from_data=True)
        sheet.add_chart(chart)

    assert lines("a.xlsx", workbook(["Name", "Fee"], ["Ada", 3], change=draw))[2:] == ["Ada | 3", "Fees owed"]
