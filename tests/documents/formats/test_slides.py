import pytest

from rushlight_rag.read import Heading, Paragraph
from tests.support.documents import pptx
from tests.support.office import slide


def shape(paragraphs, names="<cNvPr/>"):
    return f"<sp><nvSpPr>{names}</nvSpPr><txBody>{paragraphs}</txBody></sp>"


def line(text, properties=""):
    return f"<p>{properties}<r><t>{text}</t></r></p>"


def test_slides_follow_the_order_shown_and_include_notes(read):
    assert read("a.pptx", pptx(("Plan", "Ship it", "Smile"), ("", "Questions", ""))) == [
        Heading("Plan", 1, 1),
        Paragraph("Ship it", 1),
        Paragraph("Smile", 1),
        Heading("Slide 2", 1, 2),
        Paragraph("Questions", 2),
    ]


def test_numbers_come_from_the_layout_and_hidden_shapes_are_left_out(lines):
    placeholder = '<nvPr><ph idx="1"/></nvPr>'
    numbers = '<lstStyle><lvl1pPr><buAutoNum type="romanUcPeriod" startAt="2"/></lvl1pPr></lstStyle>'
    body = (
        line("Dig")
        + line("Deep", '<pPr lvl="1"/>')
        + "<p/>"
        + line("Sow")
        + line("Rest", "<pPr><buNone/></pPr>")
    )
    shapes = shape(body, placeholder) + shape(line("Draft"), '<cNvPr hidden="1"/>')
    file = slide(shapes, slideLayout=f"<sldLayout>{shape(numbers, placeholder)}</sldLayout>")
    assert lines("a.pptx", file) == ["Slide 1", "II. Dig", "Deep", "III. Sow", "Rest"]


def test_a_chart_gives_its_values_as_formatted_and_names_those_it_lacks(document):
    def points(*values):
        return "".join(f'<pt idx="{n}"><v>{value}</v></pt>' for n, value in enumerate(values) if value)

    categories = f"<cat><lvl>{points('Q3', 'Q4', 'Q1')}</lvl><lvl>{points('2023', '', '2024')}</lvl></cat>"
    values = f"<val><numCache><formatCode>0%</formatCode>{points(0.5, '', 0.25)}</numCache></val>"
    series = f"<ser><tx><v>Let</v></tx>{categories}{values}</ser><ser><val><numRef/></val></ser>"
    chart = f"<chartSpace><chart><plotArea><barChart>{series}</barChart></plotArea></chart></chartSpace>"
    found = document("a.pptx", slide('<graphicFrame><chart r:id="chart"/></graphicFrame>', chart=chart))
    assert found.text == "Slide 1\n\nCategory | Let\n2023 Q3 | 50%\n2024 Q1 | 25%"
    assert [(gap.part, gap.page) for gap in found.gaps] == [("the values of a chart on slide 1", 1)]


def test_a_chart_keeps_the_exponent_in_its_title_and_the_sizes_of_its_bubbles(lines):
    title = (
        '<title><tx><rich><p><r><t>10</t></r><r><rPr baseline="30000"/><t>6</t></r></p></rich></tx></title>'
    )
    values = (
        f'<{tag}><numLit><pt idx="0"><v>{n}</v></pt></numLit></{tag}>'
        for n, tag in enumerate(["xVal", "yVal", "bubbleSize"])
    )
    plot = f"<plotArea><bubbleChart><ser>{''.join(values)}</ser></bubbleChart></plotArea>"
    chart = f"<c><chart>{title}{plot}</chart></c>"
    file = slide('<graphicFrame><chart r:id="chart"/></graphicFrame>', chart=chart)
    assert lines("a.pptx", file)[1:] == ["10^6", "Category | Value | Value size", "0 | 1 | 2"]


@pytest.mark.parametrize(("setting", "shown"), [("1", ["Page margins", "Prices exclude tax"]), ("0", [])])
def test_the_fixed_text_of_a_master_is_read_and_its_prompts_are_not(lines, setting, shown):
    shapes = shape(line("Click to edit"), "<nvPr><ph/></nvPr>") + shape(line("Prices exclude tax"))
    master = f"<sldMaster><cSld><spTree>{shapes}</spTree></cSld></sldMaster>"
    file = slide(
        shape(line("a")), slideLayout=(f'<sldLayout showMasterSp="{setting}"/>', {"slideMaster": master})
    )
    assert lines("a.pptx", file) == ["Slide 1", "a", *shown]


@pytest.mark.parametrize(("inches", "gaps"), [(6, [("a large picture on slide 1", True)]), (1, [])])
def test_a_large_picture_beside_text_awaits_ocr_and_a_logo_does_not(document, inches, gaps):
    size = f'<spPr><xfrm><ext cx="{inches * 914_400}" cy="{inches * 914_400}"/></xfrm></spPr>'
    shapes = f'{shape(line("a"))}<pic><blipFill><blip r:embed="image"/></blipFill>{size}</pic>'
    found = document("a.pptx", slide(shapes, image=b"\x89PNG\r\n"))
    assert [(gap.part, gap.awaits_ocr) for gap in found.gaps] == gaps
