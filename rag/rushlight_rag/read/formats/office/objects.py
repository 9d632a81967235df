"""Reads an object that is embedded in a document: an equation, a workbook or another document."""

import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from rushlight_rag.read.document import Gap
from rushlight_rag.read.formats.containers.archive import Archive
from rushlight_rag.read.formats.containers.compound import Storage
from rushlight_rag.read.formats.model.story import BELOW_ANY_HEADING, Item, Story
from rushlight_rag.read.formats.office.mtef import equation_text
from rushlight_rag.read.formats.sheets.xls.reader import workbook_parts
from rushlight_rag.read.source import OLE, Part, Source

UNREAD_EQUATION = "[equation]"

_OBJECT = "an embedded object"
_WHOLE_FILES = ("Package", "package_stream", "CONTENTS")  # As Office, LibreOffice and Acrobat embed one.


def embedded_items(archive: Archive, name: str, page: int | None = None) -> list[Item]:
    story = Story(page)
    embedded_part(story, archive, name, page)
    return story.finish()


def embedded_part(story: Story, archive: Archive, name: str, page: int | None = None) -> None:
    embedded_file(story, archive.source, archive.read(name), PurePosixPath(name).name, page)


def embedded_file(story: Story, source: Source, content: bytes, name: str, page: int | None = None) -> None:
    if content.startswith(OLE):
        try:
            storage = Storage.open(io.BytesIO(content), source.spend)
        except (OSError, ValueError):
            story.attach([Gap(_OBJECT, "It is damaged.", page)])
            return
        if "WordDocument" not in storage:
            embedded_storage(story, source, storage, page)
            return
    story.attach(_on_page(source.nested(content, name, _OBJECT, BELOW_ANY_HEADING), page))


def embedded_storage(story: Story, source: Source, storage: Storage, page: int | None = None) -> None:
    if native := storage.read("Equation Native"):
        text = equation_text(native)
        story.add(UNREAD_EQUATION if text is None else text)
        if text is None:
            story.attach([Gap("an equation", "It is in MathType's format, which is not read.", page)])
    elif "Workbook" in storage:
        parts = source.inner(lambda inside: workbook_parts(storage, inside), _OBJECT, BELOW_ANY_HEADING)
        story.attach(_on_page(parts, page))
    elif content := next(filter(None, map(storage.read, _WHOLE_FILES)), b""):
        story.attach(_on_page(source.nested(content, "object.bin", _OBJECT, BELOW_ANY_HEADING), page))
    else:
        story.attach([Gap(_OBJECT, "It belongs to another program, whose format is not read.", page)])


def _on_page(parts: Iterator[Part], page: int | None) -> Iterator[Part]:
    return (replace(part, page=page) for part in parts)
