import pytest

from rushlight_rag.read import Heading, Paragraph, Table
from tests.support.office import compound, word
from tests.support.tables import WRITERS


def run(text, properties=""):
    return f"<r><rPr>{properties}</rPr><t>{text}</t></r>"


def item(text, list_id, depth=0, more=""):
    numbering = f'<numPr><ilvl val="{depth}"/><numId val="{list_id}"/></numPr>'
    return f"<p><pPr>{numbering}{more}</pPr>{run(text)}</p>"


def level(depth, style, text, more=""):
    return f'<lvl ilvl="{depth}"><start val="1"/><numFmt val="{style}"/><lvlText val="{text}"/>{more}</lvl>'


def numbering(*levels, override=""):
    lists = (f'<num numId="{n}"><abstractNumId val="0"/>{override * (n == 3)}</num>' for n in (1, 2, 3))
    return (
        f'<numbering><abstractNum abstractNumId="0">{"".join(levels)}'
        f"</abstractNum>{''.join(lists)}</numbering>"
    )


def field(instruction, result="", data=""):
    marks = [
        f'<r><fldChar fldCharType="{kind}">{data * (kind == "begin")}</fldChar></r>'
        for kind in ("begin", "separate", "end")
    ]
    return f"{marks[0]}<r><instrText>{instruction}</instrText></r>{marks[1]}{result}{marks[2]}"


def test_lists_count_on_restart_and_override(lines):
    lists = numbering(
        level(0, "upperRoman", "Article %1"),
        level(1, "decimal", "%1.%2", "<isLgl/>"),
        level(2, "lowerLetter", "(%3)", '<lvlRestart val="0"/>'),
        override='<lvlOverride ilvl="0"><startOverride val="9"/></lvlOverride>',
    )
    places = [(1, 0), (1, 1), (1, 2), (2, 0), (2, 1), (2, 2), (3, 0), (3, 0), (0, 0)]
    assert lines("a.docx", word("".join(item("x", *place) for place in places), numbering=lists)) == [
        *(
            "Article I x",
            "1.1 x",
            "(a) x",
            "Article II x",
            "2.1 x",
            "(b) x",
            "Article IX x",
            "Article X x",
            "x",
        )
    ]


def test_a_heading_is_numbered_through_the_style_that_its_own_is_based_on(read):
    styles = """<styles><style styleId="Titre2"><name val="heading 2"/><pPr><numPr><numId val="1"/>
        </numPr></pPr>
        </style><style styleId="Mine"><basedOn val="Titre2"/></style></styles>"""
    lists = numbering(
        level(0, "upperLetter", "%1"), level(1, "decimalZero", "%1-%2", '<pStyle val="Titre2"/>')
    )
    body = f'<p><pPr><pStyle val="Mine"/></pPr>{run("Fees")}</p>'
    assert read("a.docx", word(body, styles=styles, numbering=lists)) == [Heading("A-01 Fees", 2)]


def test_a_deleted_item_takes_no_number_and_a_struck_one_keeps_its_own(lines):
    deleted = item("x", 1, more="<rPr><del/></rPr>").replace(run("x"), f"<del>{run('x')}</del>")
    struck = item("x", 1).replace(run("x"), run("x", "<dstrike/>"))
    body = item("a", 1) + deleted + item("b", 1) + struck + item("c", 1)
    assert lines("a.docx", word(body, numbering=numbering(level(0, "decimal", "%1.")))) == [
        "1. a",
        "2. b",
        "4. c",
    ]


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        (run("6", "<strike/>") + run("7", '<strike val="0"/>'), "7"),
        (
            run("a") + run("b", '<rStyle val="Quiet"/>') + run("c", '<rStyle val="Quiet"/><vanish val="0"/>'),
            "ac",
        ),
        (f"<moveFrom>{run('a')}</moveFrom><moveTo>{run('b')}</moveTo>", "b"),
        (
            run("2")
            + run("1", '<vertAlign val="superscript"/>')
            + run("0", '<vertAlign val="superscript"/>'),
            "2^10",
        ),
        (run("3") + run("rd", '<vertAlign val="superscript"/>'), "3rd"),
        (run("10") + run("-9", '<position val="8"/>'), "10^-9"),
        (run("101") + run("2", '<vertAlign val="subscript"/>'), "101_2"),
        (
            run("1")
            + run("3", '<vertAlign val="superscript"/>')
            + run("/")
            + run("4", '<vertAlign val="subscript"/>'),
            "1 3/4",
        ),
        (
            run("8 ") + run("W", '<rFonts ascii="Symbol"/>') + '<r><sym font="Symbol" char="F0B3"/></r>',
            "8 Ω≥",
        ),
        ('<r><sym font="Wingdings" char="F0FE"/></r>', "☑"),
        (f"<r><ruby><rt>{run('おおさか')}</rt><rubyBase>{run('大阪')}</rubyBase></ruby></r>", "大阪"),
        (
            field("IF " + "</instrText></r>" + field("REF a", run("1")) + "<r><instrText> = 1", run("yes")),
            "yes",
        ),
        (
            field("FORMCHECKBOX", data='<ffData><checkBox><default val="0"/><checked/></checkBox></ffData>'),
            "☒",
        ),
        (
            field(
                "FORMDROPDOWN",
                data='<ffData><ddList><result val="1"/>'
                '<listEntry val="S"/><listEntry val="M"/></ddList></ffData>',
            ),
            "M",
        ),
        (run("2") + field(r"EQ \f(1,\r(,x+1))"), "2 1/(√(x+1))"),
        (field(r"EQ \* jc2 \o\ad(\s\up 9(きょうと),京都)"), "京都"),
        (run("5 ") + run("\uf06d", '<rFonts hAnsi="Symbol"/>'), "5 μ"),
        ('<r><AlternateContent><Choice><symEx char="2705"/></Choice></AlternateContent></r>', "✅"),
        (field(r'SYMBOL 176 \f "Symbol"'), "°"),
        (f"<sdt><sdtPr><alias val='Name'/></sdtPr><sdtContent>{run('Ada')}</sdtContent></sdt>", "Ada"),
    ],
)
def test_runs_show_what_word_shows(lines, content, shown):
    styles = '<styles><style styleId="Quiet"><rPr><vanish/></rPr></style></styles>'
    assert lines("a.docx", word(f"<p>{content}</p>", styles=styles)) == [shown]


def math(tag, **parts):
    inner = (f"<{name}>{text if '<' in text else run(text)}</{name}>" for name, text in parts.items())
    return f"<{tag}>{''.join(inner)}</{tag}>"


@pytest.mark.parametrize(
    ("equation", "shown"),
    [
        (run("5") + math("f", num="1", den="2"), "5 1/2"),
        (math("f", num="a+b", den="2c"), "(a+b)/(2c)"),
        (math("sSup", e="𝑥", sup="n+1") + run("y"), "x^(n+1) y"),
        (math("rad", deg="3", e="27"), "27^(1/3)"),
        (
            math("nary", naryPr='<chr val="∑"/>', sub="i=1", sup="n", e=math("sSub", e="a", sub="i")),
            "∑_(i=1)^n a_i",
        ),
        (math("d", e=math("m", mr=f"<e>{run('1')}</e><e>{run('2')}</e>")), "(1, 2)"),
    ],
)
def test_equations_keep_their_structure(lines, equation, shown):
    assert lines("a.docx", word(f"<p><oMath>{equation}</oMath></p>")) == [shown]


def cell(text, properties=""):
    return f"<tc><tcPr>{properties}</tcPr><p>{run(text)}</p></tc>"


def test_cells_stay_under_their_names(read):
    rows = [
        cell("Town", '<vMerge val="restart"/>') + cell("Rain", '<gridSpan val="2"/>'),
        cell("", "<vMerge/>") + cell("May") + cell("June"),
        cell("Oslo") + cell("") + cell("71"),
        '<trPr><gridBefore val="2"/></trPr>' + cell("64"),
        "<trPr><del/></trPr>" + cell("Gone") + cell("1") + cell("2"),
        cell("Total", '<gridSpan val="2"/>') + cell("135"),
    ]
    assert read("a.docx", word(f"<tbl>{''.join(f'<tr>{row}</tr>' for row in rows)}</tbl>")) == [
        Table(("Town", "Rain May", "Rain June"), (("Oslo", "", "71"), ("", "", "64"), ("Total", "", "135")))
    ]


def test_a_text_box_is_read_once_and_a_hidden_one_is_not(read):
    box = f"<txbxContent><p>{run('In a box')}</p></txbxContent>"
    shown = f"<r><AlternateContent><Choice>{box}</Choice><Fallback>{box}</Fallback></AlternateContent></r>"
    hidden = f'<r><drawing><anchor><docPr hidden="1"/>{box}</anchor></drawing></r>'
    hidden += f'<r><pict><shape style="width:9pt; visibility: hidden">{box}</shape></pict></r>'
    assert read("a.docx", word(f"<p>{run('Text')}{shown}{hidden}</p>")) == [
        Paragraph("Text"),
        Paragraph("In a box"),
    ]


def test_a_note_follows_its_paragraph_unless_its_mark_was_deleted(lines):
    notes = "".join(
        f'<endnote id="{n}"><p>{run(text)}</p></endnote>' for n, text in enumerate(["Old", "New"])
    )
    body = f'<p>{run("A")}<del><r><endnoteReference id="0"/></r></del><r><endnoteReference id="1"/></r></p>'
    file = word(f"{body}<p>{run('B')}</p>", endnotes=f"<endnotes>{notes}</endnotes>")
    assert lines("a.docx", file) == ["A[i]", "[i] New", "B"]


def test_inserted_html_and_embedded_workbooks_are_read_and_other_objects_are_gaps(document):
    objects = "".join(
        f'<r><object><OLEObject r:id="{kind}"/></object></r>' for kind in ("package", "oleObject")
    )
    found = document(
        "a.docx",
        word(
            f'<altChunk r:id="aFChunk"/><p>{objects}</p>',
            aFChunk="<p>Damp in the <b>cellar</b>.",
            package=WRITERS["xlsx"]([["Pump", "Price"], ["Small", 90]]),
            oleObject=compound({"VisioDocument": b"x"}),
        ),
    )
    assert found.text == "Damp in the cellar.\n\nStock\n\nPump | Price\nSmall | 90"
    assert [gap.part for gap in found.gaps] == ["an embedded object"]
    assert [label.partition("/")[0] for label in found.reader.split()] == ["docx", "html", "xlsx"]


def test_an_equation_that_cannot_be_read_leaves_a_mark_and_a_gap(document):
    body = f'<p>{run("Pay ")}<r><object><OLEObject r:id="oleObject"/></object></r>{run(" of it")}</p>'
    found = document(
        "a.docx", word(body, oleObject=compound({"Equation Native": b"\x02\x00\x05\x01\x00\x06\x00"}))
    )
    assert (found.text, [gap.part for gap in found.gaps]) == ("Pay [equation] of it", ["an equation"])


def test_a_field_that_never_ends_loses_no_text(lines):
    body = f'<p><r><fldChar fldCharType="begin"/></r></p><p>{run("The rest")}</p>'
    assert lines("a.docx", word(body)) == ["The rest"]


def test_a_heading_that_runs_into_its_clause_keeps_its_number(lines):
    mark = "<rPr><vanish/><specVanish/></rPr>"
    unseen = item("x", 1, more=mark).replace(run("x"), run("x", "<vanish/>"))
    body = item("Rent.", 1, more=mark) + f"<p>{run('It is due.')}</p>" + unseen + item("Notice.", 1)
    file = word(body, numbering=numbering(level(0, "decimal", "%1.")))
    assert lines("a.docx", file) == ["1. Rent.", "It is due.", "2. Notice."]


@pytest.mark.parametrize(("setting", "shown"), [("", []), ("<titlePg/>", ["Page margins", "Draft"])])
def test_a_header_that_is_turned_off_is_left_out(lines, setting, shown):
    body = f'<p>{run("a")}</p><sectPr><headerReference type="first" r:id="header"/>{setting}</sectPr>'
    assert lines("a.docx", word(body, header=f"<hdr><p>{run('Draft')}</p></hdr>")) == ["a", *shown]


@pytest.mark.parametrize(
    ("content", "part"),
    [
        (field("AUTONUMLGL"), "an automatic number"),
        ('<r><object><control name="CheckBox1"/></object></r>', "a form's control"),
        (
            '<r><pict><shape style="width:6in;height:8in"><imagedata r:id="image"/></shape></pict></r>',
            "a large picture",
        ),
    ],
)
def test_what_word_draws_from_elsewhere_is_a_gap(document, content, part):
    found = document("a.docx", word(f"<p>{content}{run('a')}</p>", image=b"\x01\0\0\0 EMF"))
    assert (found.text, [gap.part for gap in found.gaps]) == ("a", [part])
