"""Word's fields: an instruction that is not shown, and then its last result, which is."""

import re
from dataclasses import dataclass

from rushlight_rag.read.document import Gap
from rushlight_rag.read.formats.model.equations import fraction, root
from rushlight_rag.read.formats.model.runs import LOWERED, PLAIN, RAISED, Look, scripted
from rushlight_rag.read.formats.model.story import Item, Story
from rushlight_rag.read.formats.model.symbols import as_drawn

_SYMBOL = re.compile(r'SYMBOL\s+(0x[0-9a-f]{1,4}|\d{1,4})\b(?:.*?\\f\s*"([^"]*)")?', re.IGNORECASE)
_INNERMOST_SWITCH = re.compile(r"\\([a-z])((?:\s*\\[a-z]{2}\s*-?\d*)*)\s*\(([^()]*)\)", re.IGNORECASE)
_GENERAL_SWITCH = re.compile(r'\\\*\s*(?:"[^"]*"|[^\s\\]+)')
_LONGEST_EQUATION = 2000
_COUNTED = ("AUTONUM", "LISTNUM")
_UNSAVED_NUMBER = Gap("an automatic number", "Word works it out on opening the file. Save it as PDF.")


@dataclass(slots=True)
class _Field:
    look: Look
    value: str = ""
    code: str | None = None
    """The instruction, once the result has begun."""
    has_result: bool = False


class FieldStory(Story):
    def __init__(self) -> None:
        super().__init__()
        self._fields: list[_Field] = []
        self._instructions: list[list[str]] = []

    @property
    def is_in_instruction(self) -> bool:
        return bool(self._instructions)

    def add(self, text: str, look: Look = PLAIN) -> None:
        if self._instructions:
            self._instructions[-1].append(text)
            return
        if self._fields and text.strip():
            self._fields[-1].has_result = True
        super().add(text, look)

    def open_field(self, look: Look) -> None:
        self._fields.append(_Field(look))
        self._instructions.append([])

    def set_form_value(self, value: str) -> None:
        """A check box or a list keeps its state beside the instruction, and has no result."""
        if self._fields:
            self._fields[-1].value = value

    def begin_result(self) -> None:
        if self._fields and self._fields[-1].code is None:
            self._fields[-1].code = "".join(self._instructions.pop()).strip()

    def finish(self) -> list[Item]:
        """An instruction that never ends has swallowed the rest of the story."""
        swallowed, self._instructions = self._instructions, []
        self.add("".join(text for instruction in swallowed for text in instruction))
        return super().finish()

    def close_field(self) -> None:
        self.begin_result()
        if self._fields and not (closed := self._fields.pop()).has_result:
            self.add(closed.value or _drawn(closed.code or ""), closed.look._replace(font=""))
            if closed.look.is_current and (closed.code or "").upper().startswith(_COUNTED):
                self.attach([_UNSAVED_NUMBER])

    def end_at_hidden_mark(self, label: str, heading_level: int | None) -> None:
        """The text runs on, unless it is a numbered or run-in heading, as contracts have."""
        if label or heading_level is not None:
            self.end_paragraph(label, heading_level)


def _drawn(code: str) -> str:
    """Some fields are drawn from their instruction."""
    name, _, rest = code.partition(" ")
    if symbol := _SYMBOL.match(code):
        return as_drawn(chr(int(symbol[1], 16 if "x" in symbol[1].lower() else 10)), symbol[2] or "")
    if name.upper() == "MACROBUTTON":
        return rest.strip().partition(" ")[2]
    if name.upper() != "EQ":
        return ""
    text, count = _GENERAL_SWITCH.sub("", rest[:_LONGEST_EQUATION]).strip(), 1
    while count:  # Brackets in what is done are set aside, so that the switch around it is the innermost.
        text, count = _INNERMOST_SWITCH.subn(lambda m: _switch(m).translate({40: 1, 41: 2}), text)
    return text.translate({1: 40, 2: 41})


def _switch(match: re.Match[str]) -> str:
    arguments = re.split("[,;]", match[3])
    match match[1].lower(), arguments:
        case "f", [above, below]:
            return fraction(above, below)
        case "r", [*degree, radicand]:
            return root(radicand, "".join(degree))
        case "s", [text]:
            return scripted(LOWERED if "do" in match[2].lower() else RAISED, text)
        case "o", [ruby, base] if ruby.startswith(RAISED):
            return base
    return " ".join(arguments)
