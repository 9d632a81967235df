"""Reads RTF's text, with the formatting, lists, tables and notes that change what it says."""

import struct
from copy import copy

from rushlight_rag.read.document import Gap
from rushlight_rag.read.formats.model.numbering import BULLET, DEEPEST_LEVEL
from rushlight_rag.read.formats.model.runs import LOWERED, PLAIN, RAISED, Look, shifted
from rushlight_rag.read.formats.model.story import (
    Item,
    Notes,
    comment,
    flat_text,
    page_margins,
    settled,
    typed,
)
from rushlight_rag.read.formats.office.objects import embedded_file
from rushlight_rag.read.formats.word.rows import TabledStory
from rushlight_rag.read.formats.word.rtf.header import TABLES, Header
from rushlight_rag.read.formats.word.rtf.inserts import equation, form_value, object_content, picture_parts
from rushlight_rag.read.formats.word.rtf.state import Row, State, Target
from rushlight_rag.read.formats.word.rtf.tokens import CLOSE, OPEN, TEXT, Group, decoded, skip_group, tokens
from rushlight_rag.read.source import Part, Source

_MARGINS = {f"{edge}{pages}" for edge in ("header", "footer") for pages in ("", "l", "r", "f")}
_STORIES = {"footnote", "annotation", "atnauthor", "shptxt", "dptxbxtext", "listtext", "pntext", *_MARGINS}
_DATA = {"mmath", "formfield", "objdata", "pict", "sp", *TABLES}
_READ_THOUGH_STARRED = {"fldinst", "shpinst", "shp", "shpgrp", "shppict", "do", "nesttableprops"}
_SKIPPED = {"colortbl", "revtbl", "info", "shprslt", "nonesttables", "nonshppict", "xe", "tc", "pn"}
_SCRIPTS = {"super": RAISED, "sub": LOWERED, "nosupersub": ""}
_UNSEEN, _STRUCK = {"v", "deleted", "mvf"}, {"strike", "striked"}
_PARAGRAPH_WORDS = {"s", "outlinelevel", "ls", "ilvl", "intbl", "itap"}
_ROW_WORDS = {"trowd", "trleft", "cellx", "clmrg", "clvmrg"}
_ENDINGS = {"par", "sect", "cell", "nestcell", "row", "nestrow"}


def read_rtf(source: Source) -> list[Part]:
    return _Reader(source).parts()


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._tokens = tokens(source.stream.read().lstrip(b"\xef\xbb\xbf \t\r\n"))
        self._header = Header()
        self._notes = Notes()
        self._margins: list[tuple[str, list[Item]]] = []
        self._author = ""

    def parts(self) -> list[Part]:
        next(self._tokens)
        state = State(Target(TabledStory(self._source.spend)))
        gaps = [] if self._group(state) else [Gap("the end", "The file is cut short.")]
        if state.target.story.has_text:  # The last paragraph needs no mark.
            self._end(state, "par")
        margins = (item for kind, items in self._margins if kind in self._header.page_kinds for item in items)
        return [*settled(state.target.story.finish()), *page_margins(margins), *gaps]

    def _group(self, state: State) -> bool:
        """Whether it was closed."""
        for word, number, text in self._tokens:
            if word == TEXT:
                state.target.story.add(decoded(text, self._header.encoding(state.font)), state.look)
            elif word == CLOSE:
                return True
            elif word == OPEN:
                self._inner_group(state, str(text), is_starred=bool(number))
            elif word in _ENDINGS:
                self._end(state, word)
            elif word in _ROW_WORDS:
                state.row.take(word, number)
            elif word in _PARAGRAPH_WORDS or word == "pard":
                state.paragraph = {} if word == "pard" else state.paragraph | {word: number}
            else:
                self._format(state, word, number)
        return False

    def _format(self, state: State, word: str, number: int) -> None:
        if word in _UNSEEN or word in _STRUCK:
            state.switches = on = state.switches | {word} if number else state.switches - {word}
            state.look = state.look._replace(hidden=bool(on & _UNSEEN), struck=bool(on & _STRUCK))
        elif word in _SCRIPTS:
            state.look = state.look._replace(script=_SCRIPTS[word] if number else "")
        elif word in ("up", "dn"):
            half_points = (6 if number == 1 else number) * (1 if word == "up" else -1)
            state.look = shifted(state.look, half_points) if number else state.look._replace(script="")
        elif word == "f":
            state.font, state.look = number, state.look._replace(font=self._header.symbol_font(number))
        elif word == "plain":
            state.font, state.look, state.switches = None, PLAIN, frozenset()
        elif word == "ftnalt":
            state.target.is_endnote = True
        else:
            self._header.take_word(word, number)

    def _end(self, state: State, word: str) -> None:
        story, paragraph = state.target.story, state.paragraph
        depth = max(paragraph.get("itap", 0), paragraph.get("intbl", 0))
        depth = max(depth, 2) if word.startswith("nest") else 1 if word in ("cell", "row") else depth
        if word.endswith("row"):
            story.end_row(depth, state.row.left, state.row.shapes)
            return
        label, state.target.label = state.target.label, None
        is_unseen = state.look.hidden and word == "par"
        if is_unseen and (state.switches & _UNSEEN != {"v"} or not story.has_text):
            return
        if numbered := self._header.lists.get(paragraph.get("ls", 0)):
            counted = numbered.next(paragraph.get("ilvl", 0))
            label = counted if label is None or counted == BULLET else label
        outline = paragraph.get("outlinelevel", DEEPEST_LEVEL)
        level = (
            outline + 1 if outline < DEEPEST_LEVEL else self._header.heading_levels.get(paragraph.get("s", 0))
        )
        (story.end_at_hidden_mark if is_unseen else story.end_paragraph)(label or "", level)
        story.end_cell(depth) if word.endswith("cell") else story.place(depth)

    def _inner_group(self, outer: State, name: str, *, is_starred: bool) -> None:
        story, state = outer.target.story, copy(outer)
        if name in _DATA:
            self._data(outer, Group.read(name, self._tokens))
        elif name in _STORIES:
            state = State(Target(TabledStory(self._source.spend)), font=outer.font)
            self._group(state)
            self._inner_story(outer, name, state.target)
        elif name in _SKIPPED or (is_starred and name not in _READ_THOUGH_STARRED):
            skip_group(self._tokens)
        elif name == "field":
            story.open_field(state.look)
            self._group(state)
            story.close_field()
        else:
            if name == "fldrslt":
                story.begin_result()
            elif name == "nesttableprops":
                state.row = Row()
            elif name == "object":
                state.is_in_object = True
            self._group(state)

    def _inner_story(self, outer: State, name: str, inner: Target) -> None:
        items, story = inner.story.finish(), outer.target.story
        if name in _MARGINS:
            self._margins.append((name[len("header") :], items))
        elif name in ("listtext", "pntext"):  # The number as the writer showed it.
            label = flat_text(items)
            outer.target.label = label if not label or any(map(str.isalnum, label)) else BULLET
        elif name == "atnauthor":
            self._author = flat_text(items)
        elif name == "annotation" and "deleted" not in outer.switches:
            story.attach(comment(self._author, items))
        elif name == "footnote" and outer.look.is_current:
            self._notes.add(story, items, is_endnote=inner.is_endnote)
        elif outer.look.is_current:
            story.attach(items)

    def _data(self, state: State, group: Group) -> None:
        story, encoding = state.target.story, self._header.encoding()
        if group.name in TABLES:
            self._header.take_table(group)
        elif group.name == "mmath":
            story.add(equation(group, encoding), Look(state.look.hidden, state.look.struck))
        elif group.name == "formfield":
            story.set_form_value(form_value(group, encoding))
        elif group.name == "sp":
            self._shape_property(state, group)
        elif state.look.is_current:
            try:
                if group.name == "objdata":
                    embedded_file(story, self._source, object_content(group), "object.bin")
                elif not state.is_in_object:  # There, a picture is only the object's likeness.
                    story.attach(picture_parts(group, self._source))
            except (ValueError, struct.error):
                story.attach([Gap("an embedded object", "It is damaged.")])

    def _shape_property(self, state: State, group: Group) -> None:
        name, value = (
            "".join(e.text(self._header.encoding()) for e in group.groups(k)) for k in ("sn", "sv")
        )
        if name == "fHidden" and value.strip() == "1":
            state.look = state.look._replace(hidden=True)
        elif name == "gtextUNICODE" and state.look.is_current:  # WordArt, and watermarks.
            state.target.story.attach(typed(value))
        elif name == "pib":
            for picture in (each for holder in group.groups("sv") for each in holder.groups("pict")):
                self._data(state, picture)
