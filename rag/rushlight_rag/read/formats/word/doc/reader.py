"""Reads a DOC's stories: its body, and the notes, comments and boxes that hang on it."""

import re
import struct
from collections.abc import Iterator
from itertools import compress, cycle, pairwise

from rushlight_rag.read.document import Gap
from rushlight_rag.read.formats.containers.binary import Cursor, unsigned
from rushlight_rag.read.formats.containers.compound import Storage
from rushlight_rag.read.formats.model.runs import Look
from rushlight_rag.read.formats.model.story import Item, Notes, comment, page_margins, settled, typed
from rushlight_rag.read.formats.model.symbols import check_box
from rushlight_rag.read.formats.office.objects import embedded_storage
from rushlight_rag.read.formats.office.pictures import TWIPS, is_large, large_picture
from rushlight_rag.read.formats.word.doc.file import ROW_DEFINITION, Properties, Run, WordFile
from rushlight_rag.read.formats.word.doc.shapes import DATA_HEADER_BYTES, Shape, inline_items, shapes_in
from rushlight_rag.read.formats.word.doc.styles import SYMBOL, Styles, is_deleted
from rushlight_rag.read.formats.word.rows import CellShape, TabledStory
from rushlight_rag.read.source import Part, Source

# For each kind: the table of its references, the size of an entry there, and the table of its texts.
_ANNOTATIONS = {"footnotes": (2, 2, 3), "comments": (4, 30, 5), "endnotes": (46, 2, 47)}
_MARGINS, _AUTHORS, _SHAPES, _BOXES, _MARGIN_BOXES = 11, 36, 40, 56, 58
_SECTIONS, _SETTINGS, _MARGIN_SHAPES, _DRAWINGS = 6, 31, 41, 50
_HAS_TITLE_PAGE = 0x300A
_NOTE_SEPARATORS = 6  # The stories before the first header.
_IN_TABLE, _TABLE_DEPTH, _ENDS_ROW, _ENDS_INNER_CELL, _ENDS_INNER_ROW = 0x2416, 0x6649, 0x2417, 0x244B, 0x244C
_LOCATION, _IS_FORM_DATA, _IS_OBJECT = 0x6A03, 0x0806, 0x080A
_THROUGH_A_MARK = re.compile(r"[^\r\x07\x0c]*[\r\x07\x0c]|.+", re.DOTALL)
_TEXT_OR_CONTROL = re.compile(r"[^\x00-\x1f]+|.", re.DOTALL)
_CHARACTERS = {"\t": " ", "\x0b": "\n", "\x0e": "\n", "\x1e": "-"}
_UNCHOSEN = 25


def read_doc(source: Source) -> list[Part]:
    return _Reader(source).parts()


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._storage = Storage.open(source.stream, source.spend)
        self._file = file = WordFile(self._storage)
        self._styles = Styles(file)
        self._notes = Notes()
        self._annotations = {
            position: (kind, entry, span)
            for kind, (references, size, texts) in _ANNOTATIONS.items()
            for position, entry, span in zip(
                *file.plex(references, size), self._spans(kind, texts), strict=False
            )
        }
        self._anchors = {
            start + at: entry
            for start, table in ((0, _SHAPES), (file.starts["margins"], _MARGIN_SHAPES))
            for at, entry in zip(*file.plex(table, 26), strict=False)
        }
        self._shapes = shapes_in(file.table(_DRAWINGS))
        self._is_in_object = False
        self._boxes = self._text_boxes("boxes", _BOXES)
        names = Cursor(file.table(_AUTHORS))
        self._authors: dict[int, str] = {}
        while names.position < len(names.data):
            self._authors[len(self._authors)] = names.utf16("H")

    def parts(self) -> list[Part]:
        body = self._story(0, self._file.body_length)
        shown = (span for key, span in list(self._boxes.items()) if not self._shape(key).is_hidden)
        grouped = [item for span in shown for item in self._story(*span)]
        spans = list(compress(self._spans("margins", _MARGINS)[_NOTE_SEPARATORS:-1], self._shown_margins()))
        spans += self._text_boxes("margin boxes", _MARGIN_BOXES).values()
        return [
            *settled(body + grouped),
            *page_margins(item for span in spans for item in self._story(*span)),
        ]

    def _shape(self, key: int) -> Shape:
        return self._shapes.get(key) or Shape()

    def _shown_margins(self) -> Iterator[bool]:
        """Each section has six. Word keeps a first or even page's when they are turned off."""
        file = self._file
        starts = {unsigned(entry, 2, 4) for entry in file.plex(_SECTIONS, 12)[1]}
        sections = (file.properties(file.main[at + 2 : at + 2 + unsigned(file.main, at)]) for at in starts)
        first = any(unsigned(each.get(_HAS_TITLE_PAGE, b"")) for each in sections)
        even = bool(unsigned(file.table(_SETTINGS)) & 1)
        return cycle((even, True, even, True, first, first))

    def _spans(self, story: str, table: int, entry_bytes: int = 0) -> list[tuple[int, int]]:
        return list(pairwise(self._file.starts[story] + at for at in self._file.plex(table, entry_bytes)[0]))

    def _text_boxes(self, story: str, table: int) -> dict[int, tuple[int, int]]:
        """By shape. The last entry, and those marked for reuse, hold what was deleted."""
        entries = zip(self._file.plex(table, 22)[1][:-1], self._spans(story, table, 22), strict=False)
        return {unsigned(entry, 14, 4): span for entry, span in entries if not unsigned(entry, 8)}

    def _story(self, start: int, end: int) -> list[Item]:
        story = TabledStory(self._source.spend)
        for runs, paragraph in self._paragraphs(start, end):
            for run in runs:
                look = self._styles.look(paragraph, run.characters | run.changes)
                for piece in _TEXT_OR_CONTROL.finditer(run.text):
                    self._add(story, piece[0], run.position + piece.start(), run.characters, look)
            self._end_paragraph(story, runs[-1].text[-1], paragraph, look)
        return story.finish()

    def _paragraphs(self, start: int, end: int) -> Iterator[tuple[list[Run], Properties]]:
        runs: list[Run] = []
        for run in self._file.runs(start, end):
            self._source.spend(len(run.text))  # Pieces may overlap.
            for stretch in _THROUGH_A_MARK.finditer(run.text):
                runs.append(run._replace(position=run.position + stretch.start(), text=stretch[0]))
                if stretch[0][-1] in "\r\x07\x0c" or run.position + stretch.end() == end:
                    yield (
                        runs,
                        self._file.paragraph(run.offset + (stretch.end() - 1) * run.width) | run.changes,
                    )
                    runs = []

    def _end_paragraph(self, story: TabledStory, mark: str, paragraph: Properties, look: Look) -> None:
        def number(sprm: int) -> int:
            return unsigned(paragraph.get(sprm, b""), 0, 4)

        depth = number(_TABLE_DEPTH) or number(_IN_TABLE)
        ends_cell = mark == "\x07" or number(_ENDS_INNER_CELL)
        if number(_ENDS_ROW) or number(_ENDS_INNER_ROW):
            story.end_row(depth, *_row_shape(paragraph.get(ROW_DEFINITION, b"")))
        elif ends_cell or not look.hidden:
            label = "" if mark == "\x0c" or look.hidden else self._styles.next_label(paragraph)
            story.end_paragraph(label, self._styles.heading_level(paragraph))
            story.end_cell(depth) if ends_cell else story.place(depth)
        elif story.has_text:
            story.end_at_hidden_mark(
                self._styles.next_label(paragraph), self._styles.heading_level(paragraph)
            )
            story.place(depth)

    def _add(self, story: TabledStory, text: str, position: int, characters: Properties, look: Look) -> None:
        if position in self._annotations:
            self._annotate(story, position, text[0], characters, look)
            text = text[1:]
        if text >= " ":
            if symbol := characters.get(SYMBOL):
                text, look = (
                    chr(unsigned(symbol, 2)) * len(text),
                    look._replace(font=self._styles.font(unsigned(symbol))),
                )
            story.add(text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace"), look)
        elif text in _CHARACTERS:
            story.add(_CHARACTERS[text], look)
        elif text == "\x08" and position in self._anchors:
            story.attach(self._floating(self._anchors[position], look))
        else:
            self._field_character(story, text, characters, look)

    def _floating(self, anchor: bytes, look: Look) -> list[Item]:
        key, left, top, right, bottom = struct.unpack_from("<I4i", anchor)
        shape, span = self._shape(key), self._boxes.pop(key, None)
        if look.hidden or shape.is_hidden:
            return []
        items = typed(shape.word_art) + (self._story(*span) if span else [])
        if (
            shape.picture
            and not self._is_in_object
            and is_large((right - left) / TWIPS, (bottom - top) / TWIPS)
        ):
            self._source.spend(len(content := self._file.main[shape.picture]))
            items += large_picture(self._source, content)
        return items

    def _field_character(self, story: TabledStory, text: str, characters: Properties, look: Look) -> None:
        location = unsigned(characters.get(_LOCATION, b""), 0, 4)
        if text == "\x13":
            story.open_field(look)
        elif text == "\x14":
            story.begin_result()
            self._is_in_object = bool(unsigned(characters.get(_IS_OBJECT, b"")))  # Its likeness follows.
            if self._is_in_object and look.is_current:
                self._embed(story, f"_{location}")
        elif text == "\x15":
            story.close_field()
            self._is_in_object = False
        elif text == "\x01" and unsigned(characters.get(_IS_FORM_DATA, b"")):
            story.set_form_value(_form_value(Cursor(self._file.data, location + DATA_HEADER_BYTES)))
        elif text == "\x01" and _LOCATION in characters and not (self._is_in_object or look.hidden):
            story.attach(inline_items(self._file.data, location, self._source))

    def _embed(self, story: TabledStory, name: str) -> None:
        if "ObjectPool" in self._storage and name in (pool := self._storage.child("ObjectPool")):
            embedded_storage(story, self._source, pool.child(name))
        else:
            story.attach([Gap("a linked object", "Its content is not in the file.")])

    def _annotate(
        self, story: TabledStory, position: int, mark: str, characters: Properties, look: Look
    ) -> None:
        kind, entry, span = self._annotations.pop(position)
        if kind == "comments":
            if not is_deleted(characters):  # Word hides every comment's own mark.
                story.attach(comment(self._authors.get(unsigned(entry, 20), ""), self._story(*span)))
        elif look.is_current:
            self._notes.add(story, self._story(*span), is_endnote=kind == "endnotes", mark=mark.strip("\x02"))


def _row_shape(definition: bytes) -> tuple[int, list[CellShape]]:
    count = unsigned(definition, 0, 1)
    left, *rights = struct.unpack_from(f"<{count + 1}h", definition, 1) if count else (0,)
    flags = (unsigned(definition, 3 + 2 * count + 20 * index) for index in range(count))
    return left, [
        CellShape(right, bool(f & 3), f >> 5 & 3 == 1) for right, f in zip(rights, flags, strict=True)
    ]


def _form_value(cursor: Cursor) -> str:
    """A hyperlink's data is marked as a form's is, and begins otherwise."""
    if cursor.take(4) != b"\xff" * 4 or not (kind := (flags := cursor.number("H4x")) & 3):
        return ""
    cursor.utf16("H")
    default, chosen = cursor.number("2xH"), flags >> 2 & 0x1F
    chosen = default if chosen == _UNCHOSEN else chosen
    if kind == 1:
        return check_box(bool(chosen))
    for _ in range(5):  # Its format, its help and its macros.
        cursor.take(2 * cursor.number("H") + 2)
    return "".join([cursor.utf16("H") for _ in range(cursor.number("2xH2x"))][chosen : chosen + 1])
