import datetime
import io

import openpyxl
import pytest

from rushlight_rag.read import ExtractionError, Extractor, Heading, Paragraph, Table
from tests.support.documents import docx, epub, pdf, pptx, zipped


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("extract") / "upload"
    with Extractor(max_unpacked_bytes=2**20) as extractor:

        def read(name, content):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            return list(extractor.extract(path, name).blocks)

        yield read


def test_pdf_keeps_pages_and_rows_and_joins_wrapped_lines(read):
    first = [
        (18, "Warranty"),
        (10, "The kettle is covered against faults of manu-"),
        (10, "facture for two years from the day on which"),
        (10, "it was bought."),
    ]
    second = [(10, "Czech Republic 10.7 78,866 Prague"), (10, "Denmark 5.8 42,951 Copenhagen")]
    assert read("misnamed.txt", pdf(first, second)) == [
        Heading("Warranty", 1, 1),
        Paragraph(
            "The kettle is covered against faults of manufacture for two years from the day on which "
            "it was bought.",
            1,
        ),
        *(Paragraph(row, 2) for _, row in second),
    ]


def test_docx_reads_a_text_box_once_and_leaves_out_deleted_text(read):
    def run(text):
        return f"<w:r><w:t>{text}</w:t></w:r>"

    def row(*cells):
        return "<w:tr>" + "".join(f"<w:tc><w:p>{cell}</w:p></w:tc>" for cell in cells) + "</w:tr>"

    box = f"<w:txbxContent><w:p>{run('In a box')}</w:p></w:txbxContent>"
    body = (
        f'<w:p><w:pPr><w:pStyle w:val="berschrift1"/></w:pPr>{run("Pflege")}</w:p>'
        f"<w:p>{run('Keep ')}<w:del>{run('wet')}</w:del><w:ins>{run('dry')}</w:ins>"
        f"<w:r><Choice>{box}</Choice><Fallback>{box}</Fallback></w:r></w:p>"
        f"<w:tbl>{row(run('Part'), run('Price'))}{row(run('Lid'), run('2') + run('00'))}</w:tbl>"
    )
    assert read("a.docx", docx(body)) == [
        Heading("Pflege", 1),
        Paragraph("Keep dry"),
        Paragraph("In a box"),
        Table(("Part", "Price"), (("Lid", "200"),)),
    ]


def test_pptx_follows_the_order_shown_and_includes_notes(read):
    assert read("a.pptx", pptx(("Plan", "Ship it", "Smile"), ("", "Questions", ""))) == [
        Heading("Plan", 1, 1),
        Paragraph("Ship it", 1),
        Paragraph("Smile", 1),
        Heading("Slide 2", 1, 2),
        Paragraph("Questions", 2),
    ]


def test_xlsx_shows_values_as_the_sheet_does(read):
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    sheet = workbook.create_sheet("Rates")
    for row in (
        [None, "Price list"],
        [],
        [None, "Zip", "Rate", "From"],
        [None, 501, 0.07, datetime.date(2024, 2, 1)],
    ):
        sheet.append(row)
    sheet["B4"].number_format, sheet["C4"].number_format = "00000", "0%"
    workbook.save(buffer)
    assert read("a.xlsx", buffer.getvalue()) == [
        Heading("Rates", 1),
        Heading("Price list", 2),
        Table(("Zip", "Rate", "From"), (("00501", "7%", "2024-02-01"),)),
    ]


def test_epub_follows_its_spine_and_allows_obfuscated_fonts(read):
    book = epub("<h1>One</h1><p>First.</p>", "<p>Second.</p>", encrypted="book/font.otf")
    assert read("a.epub", book) == [Heading("One", 1), Paragraph("First."), Paragraph("Second.")]


def test_html_is_read_as_a_browser_shows_it(read):
    page = """<title>Shop</title><nav>Home</nav><script>var x</script><p hidden>No</p>
        <p>A <b>ket</b>tle &amp; 10<sup>3</sup>
        cups<br>Line<ol start=3><li><p>Fill</p><li>Boil</ol>
        <table><tr><th>Size<th>Colour<tr><td rowspan=2>S<td>red<tr><td>blue</table>
        <table><tr><th>Weight<td>1 kg<tr><th>Power<td>2 kW</table>"""
    assert read("a.html", page) == [
        Heading("Shop", 1),
        Paragraph("A kettle & 10^3 cups\nLine"),
        Paragraph("3. Fill"),
        Paragraph("4. Boil"),
        Table(("Size", "Colour"), (("S", "red"), ("S", "blue"))),
        Paragraph("Weight: 1 kg"),
        Paragraph("Power: 2 kW"),
    ]


def test_html_with_thousands_of_unclosed_tags_is_read(read):
    assert read("a.html", "<span>" * 3000 + "deep") == [Paragraph("deep")]


def test_markdown_keeps_code_and_angle_brackets_as_text(read):
    text = "---\nowner: Ada\n---\n# Use\nPass a <title> or\n**List<T>**.\n"
    text += "```\n# no heading\n  x\n```\n|a|b|\n|-|-|\n|1|2|"
    assert read("A.MD", text) == [
        Paragraph("owner: Ada"),
        Heading("Use", 1),
        Paragraph("Pass a <title> or List<T>."),
        Paragraph("# no heading\n  x"),
        Table(("a", "b"), (("1", "2"),)),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("line", ["café", "It’s 5€", "Die Größe „zählt“ – für José"])
def test_text_reads_the_same_however_it_was_saved(read, encoding, newline, line):
    assert read("a.txt", f"{line}{newline}- item".encode(encoding)) == [Paragraph(line), Paragraph("- item")]


@pytest.mark.parametrize(
    "text",
    [
        'Name,Height\nAda,"1,70"\nBo,"1,85"\n',
        "Name;Height\r\nAda;1,70\r\nBo;1,85",
        "Name\tHeight\nAda\t1,70\nBo\t1,85\n",
        "sep=;\nName;Height\nAda;1,70\nBo;1,85\n",
        "\n;;;\n;Name; Height;\n\n;Ada; 1,70;\n;;;\n;Bo; 1,85;\n",
    ],
)
def test_csv_reads_the_same_however_it_was_saved(read, text):
    assert read("a.csv", text) == [Table(("Name", "Height"), (("Ada", "1,70"), ("Bo", "1,85")))]


@pytest.mark.parametrize(
    ("lines", "header"),
    [
        (["2023,,2024", "Town,Q4,Q1", "Oslo,1,2"], ("2023 Town", "2023 Q4", "2024 Q1")),
        (["Exported,2024-01-31", "Town,Q4,Q1", "Oslo,1,2"], ("Town", "Q4", "Q1")),
        (["Town,,Q1", "Bergen,west,3", "Oslo,1,2"], ("Town", "", "Q1")),
        (["Town,Note", "Bergen,wet,west", "Oslo,cold,east"], ("Town", "Note", "")),
    ],
)
def test_rows_keep_their_column_names_under_a_line_of_groups_or_notes(read, lines, header):
    assert read("a.csv", "\n".join(lines))[-1].header == header


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize(
    ("below", "headers"),
    [
        (["Town,People", "Oslo,7"], [("Name", "Fee"), ("Town", "People")]),
        (["Towns", "Town,People,Area,Lakes,Hills", "Oslo,7,3,4,5"], [("Name", "Fee"), ("Town", "People")]),
        (["Cy,3", "Di,4"], [("Name", "Fee")]),
        (["Juniors", "Cy,3", "Di,4"], [("Name", "Fee")]),
        (["Cy,n/a", "Di,4"], [("Name", "Fee")]),
    ],
)
def test_a_second_table_in_a_sheet_keeps_its_own_column_names(read, name, below, headers):
    lines = ["Name,Fee", "Ada,1", "Bo,2", "", *below]
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    for line in lines:
        workbook.active.append(line.split(","))
    workbook.save(buffer)
    blocks = read(name, "\n".join(lines) if name == "a.csv" else buffer.getvalue())
    assert [block.header[:2] for block in blocks if isinstance(block, Table)] == headers


@pytest.mark.parametrize("rows_after", [0, 2, 40_000])
@pytest.mark.parametrize("first_line", ["", "sep=,\n"])
def test_a_quotation_that_is_never_closed_is_refused_with_its_line(read, first_line, rows_after):
    text = f'{first_line}Name,Size\n"Two\nlines",4\nPipe,"5 inch, brass' + "\nTap,6" * rows_after
    with pytest.raises(ExtractionError, match=f"line {5 if first_line else 4} is never closed"):
        read("a.csv", text)


def test_stray_quotation_marks_and_long_cells_are_read(read):
    long = " ".join(["word"] * 40_000)
    (table,) = read("a.csv", f'Name,Note\n"Best" tea,5" pot\nEssay,"{long}"')
    assert table.rows == (('"Best" tea', '5" pot'), ("Essay", long))


def test_a_sheet_saved_as_tab_separated_text_is_a_table_and_other_tabs_are_not(read):
    saved = "Name\tCity\tFee\r\nAda\tNew York\t3\r\nBo\t\t4\r\n".encode("utf-16")
    assert read("a.txt", saved) == [
        Table(("Name", "City", "Fee"), (("Ada", "New York", "3"), ("Bo", "", "4")))
    ]
    for text in "\tOne.\n\tTwo.", "1.\tFill\n2.\tBoil", "Name\tAda\nShe joined in May.":
        assert {type(block) for block in read("a.txt", text)} == {Paragraph}


def test_terminal_colours_are_no_part_of_the_words(read):
    assert read("build.log", "\x1b[1;32mPassed\x1b[0m today") == [Paragraph("Passed today")]


def test_a_title_above_a_csv_header_is_a_heading(read):
    assert read("a.csv", "Staff, by height\n\nName;Height\nAda;170\n") == [
        Heading("Staff, by height", 1),
        Table(("Name", "Height"), (("Ada", "170"),)),
    ]


BAD_FILES = {
    "nothing.pdf": (b"", "empty"),
    "blank.txt": (b" \r\n", "empty"),
    "blank.docx": (docx("<w:p/>"), "empty"),
    "cut.pdf": (pdf([(10, "text")])[:60], "damaged"),
    "cut.docx": (docx("<w:p/>")[:200], "damaged"),
    "broken.docx": (docx("<w:p>"), "damaged"),
    "text.xlsx": (b"not a workbook", "damaged"),
    "locked.pdf": (pdf([(10, "text")], encrypted=True), "encrypted"),
    "locked.epub": (epub("<p>x</p>", encrypted="book/part%200.xhtml"), "encrypted"),
    "old.doc": (b"\xd0\xcf\x11\xe0" + bytes(600), "unsupported"),
    "files.zip": (zipped({"a.txt": "text"}), "unsupported"),
    "program.bin": (bytes(range(256)) * 8, "unsupported"),
    "scan.pdf": (pdf([]), "no_text_layer"),
    "photo.gif": (b"GIF89a" + bytes(40), "no_text_layer"),
    "bomb.docx": (docx(" " * 2**21), "too_large"),
    "long.txt": (b"a" * 2**21, "too_large"),
    "deep.docx": (docx("<w:p>" + "<w:sdt>" * 5000 + "</w:sdt>" * 5000 + "</w:p>"), "too_large"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_fails_alone_with_its_reason(read, name):
    content, code = BAD_FILES[name]
    with pytest.raises(ExtractionError) as caught:
        read(name, content)
    assert caught.value.code == code
    assert read("next.txt", "Fine.") == [Paragraph("Fine.")]
