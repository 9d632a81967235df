import pytest

from rushlight_rag.read import ExtractionError, Extractor, Heading, Paragraph
from tests.support.documents import pdf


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


BAD_FILES = {
    "nothing.pdf": (b"", "empty"),
    "cut.pdf": (pdf([(10, "text")])[:60], "damaged"),
    "locked.pdf": (pdf([(10, "text")], encrypted=True), "encrypted"),
    "scan.pdf": (pdf([]), "no_text_layer"),
    "photo.gif": (b"GIF89a" + bytes(40), "no_text_layer"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_fails_alone_with_its_reason(read, name):
    content, code = BAD_FILES[name]
    with pytest.raises(ExtractionError) as caught:
        read(name, content)
    assert caught.value.code == code
    assert read("next.txt", "Fine.") == [Paragraph("Fine.")]
