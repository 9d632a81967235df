import io

import pytest
from PIL import Image

from tests.support.office import odf


def test_lists_restart_continue_and_show_their_parents(lines):
    style = """<list-style name="L"><list-level-style-number level="1" num-format="A" num-suffix="."/>
        <list-level-style-number level="2" num-format="1" display-levels="2"/></list-style>"""
    body = """<list style-name="L"><list-item start-value="3"><p>a</p><p>more</p>
        <list><list-item><p>b</p></list-item></list></list-item></list>
        <list style-name="L" continue-numbering="true"><list-item><p>c</p></list-item></list>
        <list style-name="L"><list-header><p>d</p></list-header><list-item><p>e</p></list-item></list>"""
    assert lines("a.odt", odf("text", body, style)) == ["C. a", "more", "C.1 b", "D. c", "d", "A. e"]


def test_hidden_and_deleted_text_is_left_out(lines):
    body = """<tracked-changes><changed-region id="1"><deletion/></changed-region></tracked-changes>
        <section display="none"><p>a</p></section><p>b<hidden-paragraph is-hidden="true"/></p>
        <p>Due in <change-start change-id="1"/>May<change-end change-id="1"/>June
        <ruby><ruby-base>京都</ruby-base><ruby-text>きょうと</ruby-text></ruby></p>"""
    assert lines("a.odt", odf("text", body)) == ["Due in June 京都"]


def test_form_values_stand_where_they_are_drawn(lines):
    body = """<forms><form><text id="a" current-value="Ada"/>
        <checkbox id="b" label="Member" current-state="checked"/>
        <password id="c" value="x"/></form></forms>
        <p>Name:<control control="a"/><control control="b"/><control control="c"/></p>"""
    assert lines("a.odt", odf("text", body)) == ["Name: Ada ☒ Member"]


def test_repeated_cells_are_repeated_and_a_million_empty_ones_cost_nothing(lines):
    body = """<table name="S"><table-row><table-cell><p>a</p></table-cell><table-cell><p>b</p>
        </table-cell></table-row>
        <table-row number-rows-repeated="2"><table-cell number-columns-repeated="2"><p>1</p>
        </table-cell></table-row>
        <table-row number-rows-repeated="1048000"><table-cell number-columns-repeated="16384"/>
        </table-row></table>"""
    assert lines("a.ods", odf("spreadsheet", body)) == ["S", "a | b", "1 | 1", "1 | 1"]


def test_an_embedded_sheet_is_read(lines):
    sheet = (
        '<c><body><spreadsheet><table name="S"><table-row><table-cell><p>7</p></table-cell>'
        "</table-row></table></spreadsheet></body></c>"
    )
    file = odf(
        "text", '<p>See<frame><object href="./Object 1"/></frame></p>', **{"Object 1/content.xml": sheet}
    )
    assert lines("a.odt", file) == ["See", "S", "7"]


@pytest.mark.parametrize(("kind", "part"), [("text", "picture 1"), ("presentation", "picture 1 on slide 1")])
def test_a_pasted_scan_with_no_text_beside_it_awaits_ocr(document, kind, part):
    scan = io.BytesIO()
    Image.new("L", (800, 600)).save(scan, "PNG")
    body = '<page><frame><image href="Pictures/a.png"/></frame></page>'
    found = document("upload", odf(kind, body, **{"Pictures/a.png": scan.getvalue()}))
    assert [(gap.part, gap.awaits_ocr) for gap in found.gaps] == [(part, True)]
