import pytest

from rushlight_rag.read import ExtractionError, Heading, Paragraph, Table


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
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
        (["Town,Rain,Fee", ",mm,€", "Oslo,1,2"], ("Town", "Rain mm", "Fee €")),
        (["Town,Rain,Fee", ",n/a", "Oslo,1,2"], ("Town", "Rain", "Fee")),
        (["Town,Fee", "Oslo,1", "Bergen,2,a,b,c", "Bodø,3"], ("Town", "Fee", "", "", "")),
        (["Town,Note", "Bergen,wet,west", "Oslo,cold,east"], ("Town", "Note", "")),
    ],
)
def test_rows_keep_their_column_names_under_a_line_of_groups_or_notes(read, lines, header):
    assert read("a.csv", "\n".join(lines))[-1].header == header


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


@pytest.mark.parametrize(
    ("encoding", "row"),
    [
        ("cp1250", "Příbram;Účet je zaplacen včas"),
        ("cp1251", "Самара;Счёт оплачен вовремя"),
        ("cp1253", "Πάτρα;Ο λογαριασμός πληρώθηκε"),
        ("cp932", "大阪;請求書は支払い済みです"),
        ("gbk", "上海;账单已经按时支付了"),
        ("mac_roman", "Düsseldorf;Gebühr für März überwiesen"),
        ("utf-8", "Cork;£5"),
    ],
)
def test_other_code_pages_are_told_from_the_text(read, encoding, row):
    assert read("a.csv", f"Town;Note\r\n{row}\r\n".encode(encoding))[0].rows == (tuple(row.split(";")),)


def test_an_accent_after_a_long_stretch_without_one_counts(read):
    assert read("a.txt", ("word " * 60_000 + "\n\nŻółć").encode())[-1] == Paragraph("Żółć")


@pytest.mark.parametrize("last", ['Pipe,5"', 'Pipe,5" long', "Pipe,5"])
def test_a_stray_quotation_mark_swallows_no_rows(read, last):
    (table,) = read("a.csv", f'Item,Size\n"Big tap,2\nHose,3\n{last}\n"Two\nlines, quoted",4\n')
    assert table.rows == (
        ('"Big tap', "2"),
        ("Hose", "3"),
        tuple(last.split(",")),
        ("Two lines, quoted", "4"),
    )


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ";"), ("a.csv", "\t"), ("a.tsv", "\t")])
def test_commas_in_titles_and_figures_are_not_taken_for_the_separator(read, name, separator):
    text = "Staff, by height\nMonday, 1 May\nName;Height\nAda;1,70\nBo;1,85\nChecked, twice\n"
    table = read(name, text.replace(";", separator))[-1]
    assert (table.header, table.rows[0]) == (("Name", "Height"), ("Ada", "1,70"))


def test_one_column_with_decimal_commas_is_not_two(lines):
    assert lines("a.csv", "Betrag\r\n1,5\r\n-1.200,25\r\n7\r\n") == ["Betrag", "1,5", "-1.200,25", "7"]
