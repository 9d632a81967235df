"""Packs hand-written parts as office programs do. The readers ignore namespaces, so the parts have few."""

import posixpath
import struct

from tests.support.documents import zipped

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
LINKS = f'xmlns:r="{_OFFICE}"'
_END, _FREE, _FAT_SECTOR, _SECTOR = 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFD, 4096


def _part(name, content, related):
    """Each related part has its kind as its id. It is its content, or that and its own related parts."""
    folder, base = posixpath.split(name)
    parts, links = {name: content}, ""
    for kind, inner in related.items():
        target = f"{kind}.html" if kind == "aFChunk" else f"{kind}.xml"
        links += f'<Relationship Id="{kind}" Type="{_OFFICE}/{kind}" Target="{target}"/>'
        parts |= _part(f"{folder}/{target}", *(inner if isinstance(inner, tuple) else (inner, {})))
    return parts | {f"{folder}/_rels/{base}.rels": f"<Relationships>{links}</Relationships>"}


def package(main, content, **related):
    root = (
        f'<Relationships><Relationship Id="a" Type="{_OFFICE}/officeDocument" Target="{main}"/>'
        f"</Relationships>"
    )
    return zipped({"_rels/.rels": root} | _part(main, content, related))


def word(body, **related):
    return package("word/document.xml", f"<document {LINKS}><body>{body}</body></document>", **related)


def slide(shapes, **related):
    deck = f'<presentation {LINKS}><sldIdLst><sldId r:id="slide"/></sldIdLst></presentation>'
    return package("ppt/presentation.xml", deck, slide=(f"<sld {LINKS}>{shapes}</sld>", related))


def sheet_xlsx(rows, after="", settings="", **related):
    workbook = (
        f'<workbook {LINKS}><sheets><sheet name="Stock" r:id="worksheet"/></sheets>{settings}</workbook>'
    )
    sheet = f"<worksheet><sheetData>{rows}</sheetData>{after}</worksheet>"
    return package("xl/workbook.xml", workbook, worksheet=(sheet, related))


def odf(kind, body, styles="", **parts):
    content = (
        f"<document-content><automatic-styles>{styles}</automatic-styles><body>{body}</body>"
        f"</document-content>"
    )
    return zipped({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content, **parts})


def compound(tree):
    """An OLE file. A dict is a storage, and bytes are a stream."""
    sectors, fat, small, small_fat, entries = [], [], bytearray(), [], [None]

    def chain(table, length, size):
        start, count = len(table), -(-length // size)
        table += [*range(start + 1, start + count), _END][:count]
        return start if count else _END

    def store(data):
        sectors.append(data + bytes(-len(data) % _SECTOR))
        return chain(fat, len(data), _SECTOR)

    def entry(name, kind, sibling, child, start, size):
        encoded = f"{name}\0".encode("utf-16-le")
        return struct.pack(
            "<64sHBB3I36xIQ", encoded, len(encoded), kind, 1, _FREE, sibling, child, start, size
        )

    def add(children):
        last = _FREE
        for name, content in children.items():
            if isinstance(content, dict):
                entries.append(entry(name, 1, last, add(content), 0, 0))
            elif len(content) >= _SECTOR:
                entries.append(entry(name, 2, last, _FREE, store(content), len(content)))
            else:
                small.extend(content + bytes(-len(content) % 64))
                entries.append(entry(name, 2, last, _FREE, chain(small_fat, len(content), 64), len(content)))
            last = len(entries) - 1
        return last

    entries[0] = entry("Root Entry", 5, _FREE, add(tree), store(bytes(small)), len(small))
    small_table, directory = store(struct.pack(f"<{len(small_fat)}I", *small_fat)), store(b"".join(entries))
    places = range(len(fat), len(fat) + len(fat) // 1023 + 1)
    fat += [_FAT_SECTOR] * len(places)
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x9I", 0x3E, 4, 0xFFFE, 12, 6, 1, len(places), directory, 0, _SECTOR, small_table, 1, _END, 0
    )
    header += struct.pack(f"<{len(places)}I", *places).ljust(436, b"\xff")
    table = struct.pack(f"<{len(fat)}I", *fat).ljust(len(places) * _SECTOR, b"\xff")
    return header.ljust(_SECTOR, b"\0") + b"".join(sectors) + table
