"""One answer on its way from the model to the user: reviewed as it comes, then cited, then appended to."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from rushlight_rag.ground.answer.appendix import source_list, warning
from rushlight_rag.ground.answer.review import Review
from rushlight_rag.ground.cite import Citations

_OPENS_JSON = re.compile(r'\{|\[["{\[]')
_LAST_WORD = re.compile(r"[\w.,]{0,40}(?<!\.)\Z")


@dataclass(frozen=True)
class Ending:
    """What is appended to prose."""

    note: str = ""
    warns: bool = True
    lists_sources: bool = False
    known: str = ""
    """What else the model was told, such as by a tool. There is no warning of that."""


class Delivery:
    """Send on what `feed` and `finish` return. `citations` then refers to all of that, joined."""

    def __init__(
        self, cite: Callable[[str, bool], Citations], review: Review | None, ending: Ending, *, is_json: bool
    ) -> None:
        self.citations = Citations()
        self._cite = cite
        self._review = review
        self._ending = ending
        self._is_json = is_json
        self._opening = ""
        self._sent: list[str] = []

    def may_take_long(self, piece: str) -> bool:
        """Whether `feed` may have to judge a sentence."""
        return self._review is not None and (self._review.is_holding or "[" in piece)

    def feed(self, piece: str) -> str:
        """The text that can be sent now."""
        if len(self._opening) < len('["'):  # JSON that was asked for in words must stay valid too.
            self._opening += "".join(piece.split())
            self._is_json |= _OPENS_JSON.match(self._opening) is not None
        if self._review:
            piece = self._review.release() + piece if self._is_json else self._review.feed(piece)
        self._sent.append(piece)
        return piece

    def finish(self, *, is_cut_short: bool = False, calls_tools: bool = False) -> str:
        """The rest of the text. A figure or a name that was cut off in the middle is not judged."""
        rest = self._review.flush() if self._review else ""
        text, ending = "".join([*self._sent, rest]), self._ending
        found = self._cite(
            _LAST_WORD.sub("", text, 1) if is_cut_short and self._review else text, self._is_json
        )
        self.citations = replace(found, unresolved=self._review.unresolved) if self._review else found
        if self._is_json or calls_tools or not text:
            return rest
        warned = warning(found.unsupported, ending.known) if ending.warns else ""
        return rest + ending.note + warned + (source_list(found.attached) if ending.lists_sources else "")
