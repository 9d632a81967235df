"""What is added on top of a page."""

import pytest

from tests.support.pages import Pdf, lines, pdf, stream, text


def annotated(page, *annotations, is_form=False, document=None):
    document = document or Pdf()
    listed = " ".join(
        document.add(f"<< /Type /Annot /Rect [{x} {796 - y} {x + width} {810 - y}] {entries} >>")
        for x, y, width, entries in annotations
    )
    document.catalog = f"/AcroForm << /Fields [{listed}] >>" * is_form
    return document.page(page, f"/Annots [{listed}]")


def test_form_values_stand_by_their_labels(texts):
    fields = [
        "/FT /Tx /V (Ada Marsh)",
        "/FT /Ch /Ff 131072 /Opt [[(n) (North quay)] [(s) (South quay)]] /V (s)",
        "/FT /Btn /V /Yes /AS /Yes /AP << /N << /Yes << >> >> >>",
        "/FT /Btn /V /Off /AS /Off /AP << /N << /Yes << >> >> >>",
        "/FT /Tx /Ff 8192 /V (swordfish)",
        "/FT /Tx /F 2 /V (internal)",
    ]
    page = lines(60, 200, "Name: ______________", "Berth:", "Power:", "Water:", "Word:", "Code:", pitch=24)
    widgets = [(100, 200 + 24 * n, 120, f"/Subtype /Widget /T (f{n}) {f}") for n, f in enumerate(fields)]
    assert texts(annotated(page, *widgets, is_form=True)) == [
        *("Name: Ada Marsh", "Berth: South quay", "Power: ☒", "Water: ☐", "Word:", "Code:")
    ]
    assert texts(annotated(page, widgets[0]))[0] == "Name: Ada Marsh"


def test_notes_comments_and_strikes(texts):
    document = annotated(
        text(60, 200, "Launch on 4 May", font="mono") + text(60, 240, "Agreed by"),
        (119, 200, 32, "/Subtype /StrikeOut"),
        (115, 240, 100, "/Subtype /FreeText /Contents (the whole crew)"),
        (300, 200, 20, "/Subtype /Text /Contents (Moved to June.)"),
        (300, 300, 20, "/Subtype /Text /F 2 /Contents (Unseen.)"),
    )
    assert texts(document) == ["Launch on", "Agreed by the whole crew", "Comment: Moved to June."]


def test_an_attached_file_is_read(texts):
    document = pdf(text(60, 200, "See the note."))
    file = document.add(
        f"<< /Type /Filespec /F (a.txt) /EF << /F {document.add(stream('Bring oars.'))} >> >>"
    )
    document.catalog = f"/Names << /EmbeddedFiles << /Names [(a.txt) {file}] >> >>"
    assert texts(document) == ["See the note.", "Bring oars."]


def test_a_file_that_is_pinned_to_a_page_is_read(texts):
    document = Pdf()
    pin = f"/Subtype /FileAttachment /FS << /F (a.txt) /EF << /F {document.add(stream('Bring oars.'))} >> >>"
    assert texts(annotated("", (300, 200, 20, pin), document=document)) == ["Bring oars."]


@pytest.mark.parametrize(
    ("kind", "meant"),
    [
        ("/Stamp", ["Status:", "Stamp: Paid 4 June"]),
        ("/FreeText", ["Status: Paid 4 June"]),
        ("/Widget /T (a) /FT /Sig", ["Status: Paid 4 June"]),
        ("/Widget /T (a) /FT /Tx", ["Status: Paid 4 June"]),
        ("/Widget /T (a) /FT /Tx /Ff 8192", ["Status:"]),
    ],
)
def test_what_an_annotation_only_draws(texts, kind, meant):
    document = Pdf()
    font = "/Resources << /Font << /f << /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    drawn = document.add(stream("BT /f 10 Tf 9 4 Td (Paid 4 June) Tj ET", f"/BBox [0 0 100 14] {font}"))
    note = (85, 200, 100, f"/Subtype {kind} /AP << /N {drawn} >>")
    assert (
        texts(annotated(text(60, 200, "Status:"), note, is_form="Widget" in kind, document=document)) == meant
    )


@pytest.mark.parametrize(("fill", "meant"), [("/IC [0 0 0]", "Code"), ("/C [1 0 0]", "Code 4417")])
def test_a_filled_box_hides_text_and_an_outline_does_not(texts, fill, meant):
    box = (86, 200, 34, f"/Subtype /Square {fill}")
    assert texts(annotated(text(60, 200, "Code 4417", font="mono"), box)) == [meant]


def test_values_in_blanks_below_labels_and_on_two_lines(read):
    page = text(60, 200, "I, ______________, agree.") + text(60, 300, "Boat") + text(260, 300, "Address")
    values = [(72, 200, "Ada Marsh"), (60, 318, "Tern"), (260, 318, r"Flat 2\r14 Quay Road")]
    widgets = [(x, y, 70, f"/Subtype /Widget /FT /Tx /T ({x}) /V ({value})") for x, y, value in values]
    found = read(annotated(page, *widgets, is_form=True)).text
    assert found == "I, Ada Marsh, agree.\n\nBoat | Address\nTern | Flat 2, 14 Quay Road"
