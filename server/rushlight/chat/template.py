"""A model's Jinja chat template, run in a sandbox with the helpers that such templates expect."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.ext import Extension
from jinja2.nodes import Node
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from rushlight.errors import RushlightError

TemplateMessage = Mapping[str, Any]

_PROBE = "a probe of the template"


class _Generation(Extension):
    """`{% generation %}` marks the assistant's words for training, and changes nothing in a prompt."""

    tags = {"generation"}

    def parse(self, parser: Parser) -> list[Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


class ChatTemplate:
    def __init__(self, source: str, special_tokens: Mapping[str, str]) -> None:
        """Compiles and probes `source`. `special_tokens` holds `bos_token` and its like."""
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols", _Generation]
        )
        environment.filters["tojson"] = _to_json
        environment.globals.update(
            special_tokens, raise_exception=_refuse, strftime_now=lambda form: datetime.now().strftime(form)
        )
        self.source = source
        try:
            self._template = environment.from_string(source)
        except TemplateError as error:
            raise _unsupported(f"does not compile ({error})") from error
        if _PROBE not in self.render([{"role": "user", "content": _PROBE}], {}):
            raise _unsupported("leaves out the user's message")

    def render(self, messages: Sequence[TemplateMessage], variables: Mapping[str, Any]) -> str:
        try:
            return self._template.render({"add_generation_prompt": True, **variables, "messages": messages})
        except Exception as error:  # A template is a program from elsewhere, and may raise anything.
            raise _unsupported(f"refused these messages ({error})", "Change the messages") from error


def load_template(folder: Path, replacement: Path | None) -> ChatTemplate:
    config_path = folder / "tokenizer_config.json"
    config = _read(config_path, json.loads) if config_path.exists() else {}
    path = replacement or folder / "chat_template.jinja"
    source = _read(path, str) if path.exists() else config.get("chat_template")
    if isinstance(source, list):
        source = next((entry["template"] for entry in source if entry["name"] == "default"), None)
    if not source:
        raise _unsupported("is missing")
    tokens = {
        name: value["content"] if isinstance(value, dict) else value
        for name, value in config.items()
        if name.endswith("_token") and isinstance(value, str | dict)
    }
    return ChatTemplate(source, tokens)


def _read(path: Path, parse: Callable[[str], Any]) -> Any:
    try:
        return parse(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise _unsupported(f"cannot be read from {path} ({error})", "Repair the file, in UTF-8") from error


def _to_json(value: object, ensure_ascii: bool = False, **layout: Any) -> str:
    # Jinja's own filter sorts keys and escapes HTML, which no model was trained on.
    return json.dumps(value, ensure_ascii=ensure_ascii, **layout)


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


def _unsupported(problem: str, advice: str = "Use /v1/completions") -> RushlightError:
    return RushlightError(
        "template_unsupported",
        f"The model's chat template {problem}. {advice}, or set chat.template to another one.",
        param="messages",
    )
