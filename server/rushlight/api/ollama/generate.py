"""The body of /api/generate, and its translation into a turn."""

from collections.abc import Sequence
from functools import cached_property

from pydantic import Field, TypeAdapter

from rushlight.api.common.fields import Json, Refusals, check_refusals, invalid, not_text
from rushlight.api.http.dialect import Caller
from rushlight.api.ollama.options import Generating
from rushlight.chat.turn import Message, Turn

_NO_PICTURES = "Rushlight writes text only."
_REFUSED: Refusals = {
    "suffix": ([""], "Rushlight's models cannot fill in the middle."),
    "template": ([""], "Send raw: true with a prompt that is laid out already."),
    "images": ([[]], ""),
    "width": ([0], _NO_PICTURES),
    "height": ([0], _NO_PICTURES),
    "steps": ([0], _NO_PICTURES),
}
# Clients pass `context` back unread, so ours is the bytes of the exchanges: the server keeps nothing.
_EXCHANGES = TypeAdapter(list[tuple[str, str]])


class GenerateRequest(Generating):
    prompt: str = ""
    system: str = ""
    raw: bool = False
    context: list[int] = Field([], description="That of an earlier reply, to go on from it.")

    @property
    def ignored(self) -> list[str]:
        return [key for key in super().ignored if key not in _REFUSED]

    @property
    def only_loads(self) -> bool:
        return not self.prompt

    def to_turn(self, caller: Caller) -> Turn:
        extra = self.model_extra or {}
        if extra.get("images"):
            raise not_text("images", "images")
        check_refusals(extra, _REFUSED)
        if self.raw:
            if needs_template := next(
                (k for k in ("system", "context", "think", "format") if getattr(self, k)), None
            ):
                raise invalid(needs_template, "it needs the model's template, so leave out raw")
            return Turn(prompt=self.prompt, **self.turn_fields(caller))
        messages = [Message("system", self.system)] if self.system else []
        for asked, answered in self._earlier:
            messages += [Message("user", asked), Message("assistant", answered)]
        return Turn(messages=(*messages, Message("user", self.prompt)), **self.turn_fields(caller))

    def field_name(self, path: str) -> str:
        return "prompt" if path == "messages" else super().field_name(path)

    def content(self, text: str, thinking: str, calls: Sequence[Json]) -> Json:
        return {"response": text} | ({"thinking": thinking} if thinking else {})

    def ending(self, text: str, messages_dropped: int) -> Json:
        """What no longer fits is left out, or a long talk's context would outgrow the limit of a body."""
        kept = [*self._earlier[messages_dropped // 2 :], (self.prompt, text)]
        return {} if self.raw else {"context": list(_EXCHANGES.dump_json(kept))}

    @cached_property
    def _earlier(self) -> list[tuple[str, str]]:
        try:
            return _EXCHANGES.validate_json(bytes(self.context)) if self.context else []
        except ValueError:
            raise invalid("context", "it is not one that this server gave; leave it out") from None
