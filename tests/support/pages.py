"""Draws PDFs and scans for tests. Places are in points from the top left of a page 600 by 800."""

import io
import zlib
from dataclasses import dataclass, field

import pypdfium2

from rushlight_rag.read.dispatch import read_document

_FONTS = {"plain": "Helvetica", "bold": "Helvetica-Bold", "mono": "Courier"}


def text(x, y, words, size=10, font="plain", before=""):
    content = words if isinstance(words, bytes) else words.encode("cp1252")
    return f"q BT {before} /{font} {size} Tf {x} {800 - y} Td <{content.hex()}> Tj ET Q "


def lines(x, y, *texts, pitch=13, **style):
    return "".join(text(x, y + n * pitch, words, **style) for n, words in enumerate(texts) if words)


def table(xs, y, *rows, pitch=15):
    return "".join(
        text(x, y + n * pitch, cell)
        for n, row in enumerate(rows)
        for x, cell in zip(xs, row, strict=True)
        if cell
    )


def rule(x0, y0, x1, y1):
    return f"0.5 w {x0} {800 - y0} m {x1} {800 - y1} l S "


def grid(xs, ys):
    return "".join([*(rule(x, ys[0], x, ys[-1]) for x in xs), *(rule(xs[0], y, xs[-1], y) for y in ys)])


def patch(x0, y0, x1, y1, grey):
    return f"q {grey} g {x0} {800 - y1} {x1 - x0} {y1 - y0} re f Q "


def stream(content, entries=""):
    data = content.encode() if isinstance(content, str) else content
    return f"<< {entries} /Length {len(data)} >>\nstream\n".encode() + data + b"\nendstream"


@dataclass
class Pdf:
    catalog: str = ""
    objects: list = field(default_factory=lambda: [None, None])
    pages: list = field(default_factory=list)
    fonts: str = ""

    def add(self, content):
        self.objects.append(content)
        return f"{len(self.objects)} 0 R"

    def font(self, name, characters, base="Helvetica"):
        """Byte 0x41 stands for the first of `characters`, and so on. Returns what encodes a text."""
        pairs = " ".join(
            f"<{0x41 + n:02x}> <{c.encode('utf-16-be').hex()}>" for n, c in enumerate(characters)
        )
        table = "1 begincodespacerange <00> <ff> endcodespacerange "
        table += f"{len(characters)} beginbfchar {pairs} endbfchar"
        widths = f"/FirstChar 32 /LastChar 126 /Widths [300 {'600 ' * 94}]"
        self.fonts += (
            f"/{name} << /Subtype /Type1 /BaseFont /{base} {widths} /ToUnicode {self.add(stream(table))} >>"
        )
        return lambda words: bytes(32 if c == " " else 0x41 + characters.index(c) for c in words)

    def page(self, content="", entries="", resources="", picture=None, place=(0, 0, 600, 800)):
        """`picture` is a grey Pillow image, drawn first. Its `place` is x, y, width and height."""
        if picture:
            kind = f"/Subtype /Image /Width {picture.width} /Height {picture.height} /ColorSpace /DeviceGray"
            image = stream(
                zlib.compress(picture.tobytes(), 1), f"{kind} /BitsPerComponent 8 /Filter /FlateDecode"
            )
            resources += f"/XObject << /scan {self.add(image)} >>"
            x, y, width, height = place
            content = f"q {width} 0 0 {height} {x} {800 - y - height} cm /scan Do Q {content}"
        fonts = "".join(
            f"/{name} << /Subtype /Type1 /BaseFont /{base} /Encoding /WinAnsiEncoding >>"
            for name, base in _FONTS.items()
        )
        self.pages.append(
            self.add(
                f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {self.add(stream(content))} "
                f"/Resources << /Font << {fonts} {self.fonts} >> {resources} >> {entries} >>"
            )
        )
        return self

    def __bytes__(self):
        self.objects[0] = f"<< /Type /Catalog /Pages 2 0 R {self.catalog} >>"
        self.objects[1] = f"<< /Type /Pages /Kids [{' '.join(self.pages)}] /Count {len(self.pages)} >>"
        body, offsets = bytearray(b"%PDF-1.7\n"), ["0000000000 65535 f \n"]
        for number, content in enumerate(self.objects, start=1):
            offsets.append(f"{len(body):010} 00000 n \n")
            body += b"%d 0 obj\n%s\nendobj\n" % (
                number,
                content.encode() if isinstance(content, str) else content,
            )
        trailer = f"trailer\n<< /Size {len(offsets)} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
        return bytes(body) + f"xref\n0 {len(offsets)}\n{''.join(offsets)}{trailer}".encode()


def pdf(*contents):
    document = Pdf()
    for content in contents:
        document.page(content)
    return document


def photographed(content, width=600, height=800, scale=2):
    """The top left of a page, as a grey Pillow image."""
    with pypdfium2.PdfDocument(bytes(pdf(content))) as document:
        crop = (0, 800 - height, 600 - width, 0)
        return document[0].render(scale, crop=crop, grayscale=True).to_pil().copy()


def saved(picture, kind, **options):
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def reader_in(folder):
    def read(content, name="file", ocr=False):
        (folder / name).write_bytes(bytes(content))
        return read_document(folder / name, name, 2**26, ocr)

    return read
