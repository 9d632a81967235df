"""Scans and pictures. Each is small, since OCR takes a second or more a page."""

import socket
from itertools import chain, repeat

import pytest
from PIL import Image, ImageFilter

from rushlight_child import Child
from rushlight_rag.read import ExtractionError, Extractor, Paragraph, Table, dispatch, extractor
from rushlight_rag.read.ocr import models, scan
from rushlight_rag.read.ocr.models import Reading
from rushlight_rag.read.pages.turning import ILLEGIBLE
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


# The real reader, which ends if it reaches for the network or starts a program.
OFFLINE = """
import os, sys
from rushlight_rag.read import child

forbidden = ("socket.connect", "socket.getaddrinfo", "subprocess.Popen")
sys.addaudithook(lambda event, _: event in forbidden and os._exit(1))
child.main()
"""


def test_a_scanned_page_awaits_ocr_and_then_the_file_is_whole_with_no_connection(tmp_path, monkeypatch):
    (tmp_path / "offline.py").write_text(OFFLINE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(extractor, "Child", lambda _, **options: Child("offline", **options))
    (path := tmp_path / "mixed.pdf").write_bytes(bytes(partly_scanned()))
    with Extractor() as reader:
        fast, whole = reader.extract(path), reader.extract(path, ocr=True)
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


def test_one_illegible_line_among_many_is_a_gap(read, monkeypatch):
    words = "The slipway is closed until the end of March."
    confidences = chain([1] * 8, [0.2], repeat(1))
    places = [n / 40 for n in range(40)]
    monkeypatch.setattr(scan, "read_line", lambda _: Reading(words, next(confidences), places))
    document = read(saved(photographed(lines(10, 20, *[words] * 14), 230, 200, scale=1), "PNG"), ocr=True)
    assert document.text.count("slipway") == 13
    assert [gap.reason for gap in document.gaps] == [ILLEGIBLE]


def test_without_the_extra_a_gap_says_how_to_add_it(read, monkeypatch):
    monkeypatch.setattr(dispatch, "has_ocr", lambda: False)
    (gap,) = read(partly_scanned(), ocr=True).gaps
    assert (gap.part, gap.awaits_ocr) == ("page 2", False)
    assert "rushlight[ocr]" in gap.reason


def test_missing_models_are_not_fetched(read, monkeypatch, tmp_path):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("It looked up a host."))
    monkeypatch.setattr(models, "FOLDER", tmp_path)
    monkeypatch.setattr(models, "_models", models._models.__wrapped__)
    with pytest.raises(ExtractionError, match="models are missing"):
        read(saved(notice(), "PNG"), ocr=True)
