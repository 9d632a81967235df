import base64
import gzip
import struct
from email.message import EmailMessage

import compressed_rtf
import pytest

from rushlight_rag.read import Heading, all_readers
from tests.support.office import compound
from tests.support.tables import WRITERS

PRICES = WRITERS["xlsx"]([["Item", "Price"], ["Tent", 90]])


def message(subject, text, **options):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "Zoë <zoe@example.org>", subject
    mail.set_content(text, **options)
    return mail


@pytest.mark.parametrize("transfer", ["base64", "quoted-printable", "8bit"])
def test_a_message_is_decoded_as_it_declares(lines, transfer):
    mail = message("Größe", "5 €", charset="iso-8859-15", cte=transfer)
    assert lines("no suffix", bytes(mail)) == ["Größe", "From: Zoë <zoe@example.org>", "5 €"]


def test_one_alternative_is_read_without_its_logo(lines):
    mail = message("Fee", "The fee is 1020.")
    mail.add_alternative("<p>The fee is <s>10</s>20.<div style='display:none'>Preview</div>", subtype="html")
    mail.get_payload()[1].add_related(b"GIF89a", "image", "gif", cid="<logo>")
    assert lines("a.eml", bytes(mail))[2:] == ["The fee is 20."]


def test_flowed_lines_are_joined(lines):
    mail = "Subject: A\nContent-Type: text/plain; format=flowed; delsp=yes\n\nRent is un \npaid.\n"
    assert lines("a.eml", mail) == ["A", "Rent is unpaid."]


def test_attachments_are_read_and_one_that_cannot_be_is_a_gap(document):
    inner = message("Earlier", "Bring pegs.")
    inner.add_attachment(bytes(range(256)), "application", "octet-stream", filename="plan.dwg")
    mail = message("Camp", "See these.")
    mail.add_attachment(gzip.compress(PRICES), "application", "gzip", filename="prices.xlsx.gz")
    mail.add_attachment("ж", charset="koi8-r", filename="note.txt")
    mail.add_attachment(inner)
    found = document("a.eml", bytes(mail))
    assert [(block.text, block.level) for block in found.blocks if isinstance(block, Heading)] == [
        *(("Camp", 0), ("Attachment prices.xlsx.gz", 1), ("Stock", 3), ("Attachment note.txt", 1)),
        *(("Attachment Earlier", 1), ("Earlier", 2)),
    ]
    assert {"Tent | 90", "ж", "Bring pegs.", "Attachment plan.dwg"} <= set(found.text.splitlines())
    assert [gap.part for gap in found.gaps] == ["the attachment plan.dwg of the attachment Earlier"]
    assert all_readers() in found.reader.split()


def test_an_encrypted_message_is_a_gap(document):
    found = document("a.eml", "Subject: Pay\nContent-Type: application/pkcs7-mime\n\nMIAGCSqG")
    assert (found.text, [gap.part for gap in found.gaps]) == ("Pay", ["the message's text"])


def test_a_mailbox_gives_each_message_that_was_not_deleted(lines):
    messages = (
        "Subject: One\n\n>From here on.\n",
        "Subject: Gone\nX-Mozilla-Status: 0009\n\nx\n",
        "To: Bo\n\nFrom me.\n",
    )
    box = "\n".join(f"From - Mon Jan  1 09:00:00 2024\n{each}" for each in messages)
    assert lines("Inbox", box) == ["One", "From here on.", "Message 3", "To: Bo", "From me."]


def test_a_mailbox_needs_no_times_between_its_messages(lines):
    box = "".join(f"From nobody\nSubject: {name}\n\nx\n\n" for name in ("One", "Two"))
    assert lines("a.mbox", box) == ["One", "x", "Two", "x"]


@pytest.mark.parametrize("first", ["From: Jo", "Received: 3 May"])
def test_a_memo_that_only_looks_like_mail_keeps_every_line(lines, first):
    assert lines("memo.txt", f"{first}\nRoom: 4\n\nLunch.") == [first, "Room: 4", "Lunch."]


def test_a_message_that_was_saved_as_text_is_decoded(lines):
    assert lines("a.txt", "Subject: A\nContent-Transfer-Encoding: base64\n\nS2V5cw==") == ["A", "Keys"]


def test_an_invitation_says_when(lines):
    mail = message("Lunch", "Do come.")
    mail.add_alternative("DTSTART:20240501T120000Z", subtype="calendar")
    assert {"Do come.", "DTSTART:20240501T120000Z"} <= set(lines("a.eml", bytes(mail)))


def test_a_scan_that_is_pasted_into_the_body_awaits_ocr(document):
    mail = message("Bill", "<p>Below.", subtype="html")
    mail.add_related(b"\x89PNG\r\n" + bytes(50_000), "image", "png", cid="<scan>")
    assert [(gap.part, gap.awaits_ocr) for gap in document("a.eml", bytes(mail)).gaps] == [
        ("a large picture", True)
    ]


def outlook(header_bytes, numbers=(), **values):
    table = bytes(header_bytes) + b"".join(struct.pack("<2xH4xQ", *pair) for pair in numbers)
    streams = {"__properties_version1.0": table}
    for tag, value in values.items():
        kind = {str: "001F", bytes: "0102", dict: "000D"}[type(value)]
        streams[f"__substg1.0_{tag[1:]}{kind}"] = value.encode("utf-16-le") if kind == "001F" else value
    return streams


@pytest.mark.parametrize(
    "body",
    [
        {"p1000": "The fee is 20."},
        {"p1000": "The fee is 1020.", "p1013": b"The fee is <s>10</s>20."},
        {"p1009": compressed_rtf.compress(rb"{\rtf1 The fee is {\strike 10}20.}")},
        {
            "p1009": compressed_rtf.compress(
                rb"{\rtf1\fromhtml1 The fee is {\*\htmltag <s>}\htmlrtf x\htmlrtf0 10{\*\htmltag </s>}20.}"
            )
        },
    ],
    ids=["plain", "html", "rtf", "html in rtf"],
)
def test_an_outlook_message_with_its_attachments(lines, body):
    file = outlook(
        32, [(0x39, 133_485_732_000_000_000)], p0037="Camp", p0C1A="Zoë", p5D01="zoe@example.org", **body
    )
    file["__recip_version1.0_#00000000"] = outlook(8, [(0xC15, 2)], p3001="Bo", p3003="/O=FIRM/CN=BO")
    file["__attach_version1.0_#00000000"] = outlook(8, p3707="prices.xlsx", p3701=PRICES)
    file["__attach_version1.0_#00000001"] = outlook(
        8, p3001="Earlier", p3701=outlook(24, p1000="Bring pegs.")
    )
    assert lines("a.msg", compound(file)) == [
        *(
            "Camp",
            "From: Zoë <zoe@example.org>",
            "Cc: Bo",
            "Date: Mon, 01 Jan 2024 09:00:00 +0000",
            "The fee is 20.",
        ),
        *(
            "Attachment prices.xlsx",
            "Stock",
            "Item | Price",
            "Tent | 90",
            "Attachment Earlier",
            "Bring pegs.",
        ),
    ]


def test_a_message_that_was_attached_in_base64_is_decoded(lines):
    inner = base64.encodebytes(b"Subject: Keys\n\nUnder the mat.").decode()
    mail = f"\nContent-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n{inner}"
    assert lines("a.eml", mail) == ["Attachment Keys", "Keys", "Under the mat."]


@pytest.mark.parametrize(
    ("page", "encoding", "text"),
    [(28592, "iso8859-2", "Łódź"), (20866, "koi8-r", "да"), (50220, "iso2022_jp", "東京")],
)
def test_an_outlook_message_is_decoded_in_its_code_page(lines, page, encoding, text):
    assert lines("a.msg", compound(outlook(32, [(0x3FDE, page)], p1013=text.encode(encoding)))) == [text]


def test_a_message_that_is_cut_short_says_so(document):
    found = document("a.eml", "Content-Type: multipart/mixed; boundary=x\n\n--x\n\nThe fee is 1")
    assert (found.text, [gap.part for gap in found.gaps]) == ("The fee is 1", ["the end"])
