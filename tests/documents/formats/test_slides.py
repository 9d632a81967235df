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
