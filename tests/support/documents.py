"""Writes small documents in each format, from the formats' own specifications."""

import io
import zipfile

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def zipped(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _relationships(*links):
    entries = (
        f'<Relationship Id="r{n}" Type="{_OFFICE}/{kind}" Target="{target}"/>'
        for n, (kind, target) in enumerate(links)
    )
    return f"<Relationships>{''.join(entries)}</Relationships>"


def docx(body):
    namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    return zipped(
        {
            "_rels/.rels": _relationships(("officeDocument", "word/document.xml")),
            "word/_rels/document.xml.rels": _relationships(("styles", "styles.xml")),
            "word/styles.xml": f'<w:styles {namespace}><w:style w:styleId="berschrift1">'
            '<w:name w:val="heading 1"/></w:style></w:styles>',
            "word/document.xml": f"<w:document {namespace}><w:body>{body}</w:body></w:document>",
        }
    )


def pptx(*slides):
    """Each slide is (title, text, notes). Parts are named against their order, as after a rearrangement."""

    def shape(role, text):
        body = f"<txBody><p><r><t>{text}</t></r></p></txBody>"
        return f'<sp><nvSpPr><nvPr><ph type="{role}"/></nvPr></nvSpPr>{body}</sp>'

    names = [f"slide{len(slides) - n}.xml" for n in range(len(slides))]
    entries = "".join(f'<sldId id="{256 + n}" r:id="r{n}"/>' for n in range(len(slides)))
    parts = {
        "_rels/.rels": _relationships(("officeDocument", "ppt/presentation.xml")),
        "ppt/presentation.xml": f'<presentation xmlns:r="{_OFFICE}">'
        f"<sldIdLst>{entries}</sldIdLst></presentation>",
        "ppt/_rels/presentation.xml.rels": _relationships(*(("slide", f"slides/{name}") for name in names)),
    }
    for name, (title, text, notes) in zip(names, slides, strict=True):
        parts[f"ppt/slides/{name}"] = f"<sld>{shape('body', text)}{shape('title', title)}</sld>"
        parts[f"ppt/slides/_rels/{name}.rels"] = _relationships(("notesSlide", f"../notes/{name}"))
        parts[f"ppt/notes/{name}"] = f"<notes>{shape('body', notes)}{shape('sldNum', '7')}</notes>"
    return zipped(parts)


def epub(*chapters, encrypted=""):
    items = "".join(f'<item id="c{n}" href="part%20{n}.xhtml"/>' for n in reversed(range(len(chapters))))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in range(len(chapters)))
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfiles><rootfile full-path="book/content.opf"/>'
            "</rootfiles></container>",
            "META-INF/encryption.xml": f'<encryption><CipherReference URI="{encrypted}"/></encryption>',
            "book/content.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
        }
        | {
            f"book/part {n}.xhtml": f"<html><head><title/></head><body>{chapter}</body></html>"
            for n, chapter in enumerate(chapters)
        }
    )


def pdf(*pages, encrypted=False):
    """Each page is a list of (points, line)."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for n, lines in enumerate(pages):
        content = (
            "BT 50 750 Td " + " ".join(f"/F {size} Tf ({text}) Tj 0 -24 Td" for size, text in lines) + " ET"
        )
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {5 + 2 * n} 0 R "
            "/Resources << /Font << /F 3 0 R >> >> >>",
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, start=1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>" * encrypted
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R {lock} >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{table}{trailer}".encode()
