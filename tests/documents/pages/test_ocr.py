"""Scans and pictures. Each is small, since OCR takes a second or more a page."""

import subprocess
import sys

import pytest
from PIL import Image, ImageFilter

from rushlight_rag.read import ExtractionError, Extractor, Paragraph, Table, dispatch
from tests.support.pages import Pdf, lines, photographed, saved, table, text

NOTICE = ["The slipway is closed until the", "end of March for repairs."]


def notice(words=NOTICE):
    return photographed(lines(20, 30, *words), 200, 70)


def partly_scanned():
    scan = photographed(
        table((60, 200, 300), 200, ("Boat", "Landed", "Sold"), ("Tern", "", "395"), ("Skua", "410", ""))
    )
    document = Pdf().page(text(60, 200, "A typed page."))
    return document.page(
        text(60, 500, "Received 3 May"), picture=scan.rotate(1.5, Image.BICUBIC, fillcolor=255)
    )


def test_a_scanned_page_awaits_ocr_and_then_the_file_is_whole(tmp_path):
    (path := tmp_path / "mixed.pdf").write_bytes(bytes(partly_scanned()))
    with Extractor() as extractor:
        fast, whole = extractor.extract(path), extractor.extract(path, ocr=True)
    typed, stamp = Paragraph("A typed page.", 1), Paragraph("Received 3 May", 2)
    assert fast.blocks == (typed, stamp)
    assert [(gap.part, gap.page, gap.awaits_ocr) for gap in fast.gaps] == [("page 2", 2, True)]
    rows = (("Tern", "", "395"), ("Skua", "410", ""))
    assert whole.blocks == (typed, Table(("Boat", "Landed", "Sold"), rows, 2, ocr=True), stamp)
    assert whole.blocks[1].boxes[0] == pytest.approx((0.09, 0.24, 0.53, 0.26), abs=0.015)
    assert not whole.gaps


def test_a_small_picture_is_read_and_a_logo_only_once(read):
    document = Pdf()
    for picture in (notice(), notice(), notice(["Moorings are free."])):
        document.page(text(60, 200, "Typed."), picture=picture, place=(60, 300, 200, 70))
    assert [(gap.page, gap.awaits_ocr) for gap in read(document).gaps] == [(1, True), (3, True)]
    struck = "/Annots [<< /Subtype /StrikeOut /Rect [10 685 120 705] >>]"
    page = text(20, 110, "Struck out.") + text(20, 130, "Typed.")
    small = Pdf().page(
        page, f"{struck} /CropBox [0 400 300 800]", picture=notice(["Ice."]), place=(0, 0, 200, 70)
    )
    assert read(small, ocr=True).blocks == (Paragraph("Ice.", 1, ocr=True), Paragraph("Typed.", 1))


def test_the_hidden_text_of_a_scan_that_has_had_ocr_is_used(read):
    document = read(Pdf().page(lines(60, 200, *NOTICE, before="3 Tr"), picture=Image.new("L", (60, 80), 240)))
    assert (document.blocks, document.gaps) == ((Paragraph(" ".join(NOTICE), 1, ocr=True),), ())


def test_text_in_a_font_that_names_no_letters_goes_to_ocr(read):
    document = Pdf()
    document.font("lost", [chr(0xE000 + n) for n in range(58)], base="Courier")
    document.page(text(60, 200, "Typed well.") + text(60, 240, "Harbour dues", 14, "lost"))
    fast = read(document)
    assert (fast.text, [gap.awaits_ocr for gap in fast.gaps]) == ("Typed well.", [True])
    assert read(document, ocr=True).text == "Typed well.\n\nHarbour dues"


def turned_jpeg():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(notice().rotate(90, expand=True), "JPEG", exif=exif)


def clear_png():
    ink = Image.new("RGBA", notice().size)
    ink.putalpha(notice().point(lambda grey: 255 - grey))
    return saved(ink, "PNG")


PICTURES = {
    "a photo held sideways": turned_jpeg,
    "black on nothing": clear_png,
    "upside down": lambda: saved(notice().rotate(180), "PNG"),
    "16 bits": lambda: saved(
        notice().convert("I").point(lambda grey: grey * 200 + 9000).convert("I;16"), "TIFF"
    ),
}


@pytest.mark.parametrize("kind", PICTURES)
def test_a_picture_is_read_as_it_is_seen(read, kind):
    assert [gap.awaits_ocr for gap in read(PICTURES[kind]()).gaps] == [True]
    (block,) = read(PICTURES[kind](), ocr=True).blocks
    assert block == Paragraph(" ".join(NOTICE), 1, ocr=True)
    assert (block.regions[0].box[1] < block.regions[1].box[1]) == (kind != "upside down")


def test_each_picture_of_a_tiff_is_a_page(read):
    rest = [Image.new("L", (50, 50), 255), notice(["Moorings are free."])]
    content = saved(notice(["Fuel is sold here."]), "TIFF", save_all=True, append_images=rest)
    assert [(b.text, b.page) for b in read(content, ocr=True).blocks] == [
        ("Fuel is sold here.", 1),
        ("Moorings are free.", 3),
    ]


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        (
            lambda: saved(Image.radial_gradient("L").filter(ImageFilter.EMBOSS), "JPEG"),
            "no_text_layer",
            "No text",
        ),
        (lambda: saved(notice(), "PNG")[:400], "damaged", "damaged"),
        (lambda: saved(Image.new("1", (12_000, 11_000)), "PNG"), "too_large", "120 million pixels"),
    ],
)
def test_a_picture_that_gives_no_text_fails_plainly(read, content, code, words):
    with pytest.raises(ExtractionError, match=words) as caught:
        read(content(), ocr=True)
    assert caught.value.code == code


def test_without_the_extra_a_gap_says_how_to_add_it(read, monkeypatch):
    monkeypatch.setattr(dispatch, "has_ocr", lambda: False)
    (gap,) = read(partly_scanned(), ocr=True).gaps
    assert (gap.part, gap.awaits_ocr) == ("page 2", False)
    assert "rushlight[ocr]" in gap.reason


OFFLINE = """
import sys
from pathlib import Path
from rushlight_rag.read import ExtractionError
from rushlight_rag.read.dispatch import read_document
from rushlight_rag.read.ocr import models

def forbid(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "subprocess.Popen"):
        print("tried", event)
        raise RuntimeError

sys.addaudithook(forbid)
picture = Path(sys.argv[1])
for models.FOLDER in (picture.parent, models.FOLDER):
    try:
        print(read_document(picture, "", 2**20, ocr=True).text)
    except ExtractionError as error:
        print(error)
"""


def test_ocr_opens_no_connection_even_when_its_models_are_missing(tmp_path):
    (path := tmp_path / "notice.png").write_bytes(saved(notice(), "PNG"))
    output = subprocess.run(
        [sys.executable, "-c", OFFLINE, path], capture_output=True, text=True, check=True
    ).stdout
    assert output.splitlines() == [
        "OCR's models are missing. Install rushlight[ocr] again.",
        " ".join(NOTICE),
    ]
