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


DATA_STYLES = """<currency-style name="N"><number decimal-places="2" grouping="true"/><text> </text>
    <currency-symbol>€</currency-symbol></currency-style>
    <style family="table-cell" name="c" data-style-name="N"/>
    <style family="chart" name="c" data-style-name="N"/>"""


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ('value-type="currency" value="-1234.5" style-name="c"', "-1,234.50 €"),
        ('value-type="currency" value="9" currency="USD"', "9 USD"),
        ('value-type="percentage" value="0.125"', "12.50%"),
        ('value-type="time" time-value="PT09H30M00S"', "09:30:00"),
    ],
)
def test_a_cell_that_was_saved_without_its_text_keeps_its_unit(lines, cell, shown):
    body = f'<table name="S"><table-row><table-cell {cell}/></table-row></table>'
    assert lines("a.ods", odf("spreadsheet", body, DATA_STYLES)) == ["S", shown]


def test_a_chart_gives_its_values_as_formatted(lines):
    rows = """<table-row><table-cell/><table-cell><p>Rent</p></table-cell></table-row><table-row>
        <table-cell><p>May</p></table-cell><table-cell value="40"><p>40</p></table-cell></table-row>"""
    body = f'<chart><chart><series style-name="c"/>{rows}</chart></chart>'
    assert lines("upload", odf("chart", body, DATA_STYLES)) == ["Category | Rent", "May | 40.00 €"]


def test_a_slide_shows_its_footer_and_the_fixed_text_of_its_own_master(lines):
    masters = """<s><master-styles><master-page name="A"><frame class="title"><p>Click</p></frame>
        <frame><p>Prices exclude tax</p></frame></master-page>
        <master-page name="B"><frame><p>Unused</p></frame></master-page></master-styles></s>"""
    body = """<footer-decl name="f">Spring</footer-decl>
        <page master-page-name="A" use-footer-name="f"><frame><p>a</p></frame></page>"""
    file = odf("presentation", body, **{"styles.xml": masters})
    assert lines("a.odp", file) == ["Slide 1", "a", "Page margins", "Spring", "Prices exclude tax"]
