"""MyST's directives, such as ```{tab} Linux. To Markdown they are code, and their titles are lost."""

import re
from collections.abc import MutableMapping
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

_DIRECTIVE = re.compile(r"\s*\{([\w:-]+)\}(.*)")
_OPTIONS = re.compile(r"\A(?:---\n.*?\n---\n|(?::[\w-]+:[^\n]*\n)+)", re.DOTALL)
_DEEPEST = 4  # Each level is parsed again.
# What stands before the title of each directive whose body is prose. Any other's may be code.
_LABELS = {
    **{
        name: f"{name.title()}:"
        for name in ["attention", "caution", "danger", "error", "hint", "important", "note", "tip", "warning"]
    },
    **dict.fromkeys(["admonition", "card", "dropdown", "margin", "sidebar", "table", "toggle", "topic"], ""),
    **dict.fromkeys(["group-tab", "tab", "tab-item", "tab-set", "tabbed", "tabs"], ""),
    "seealso": "See also:",
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "versionremoved": "Removed in version",
    "deprecated": "Deprecated since version",
}
_TITLED_BY_A_LANGUAGE = ("code", "code-block", "code-cell", "raw", "sourcecode")


def with_directives_opened(
    parser: MarkdownIt, text: str, found: MutableMapping[str, Any], depth: int = 0
) -> list[Token]:
    """As `parser.parse`. A directive becomes its title, and then its body."""
    tokens = []
    for token in parser.parse(text, found):
        directive = _DIRECTIVE.match(token.info) if token.type == "fence" else None
        if directive is None:
            tokens.append(token)
            continue
        name, title = directive[1], "" if directive[1] in _TITLED_BY_A_LANGUAGE else directive[2].strip()
        is_prose = name in _LABELS and depth < _DEEPEST
        if is_prose:
            token.content = _OPTIONS.sub("", token.content)
        body = with_directives_opened(parser, token.content, found, depth + 1) if is_prose else [token]
        heading = f"{_LABELS.get(name, '')} {title}".strip()
        tokens += _titled(parser, heading, body) if heading else body
    return tokens


def _titled(parser: MarkdownIt, title: str, body: list[Token]) -> list[Token]:
    """On the body's first line if it can be, so that no choice of lines parts "Linux" from its path."""
    (line,) = parser.parseInline(f"{title}:" if body and title[-1].isalnum() else title)
    first, rest = body[0] if body else None, []
    if first and first.type == "paragraph_open":
        rest, body = body[1].children or [], body[3:]
    elif first and first.type == "fence" and "\n" not in first.content.strip():
        rest, body = [Token("code_inline", "code", 0, content=first.content.strip())], body[1:]
    line.children = [*(line.children or []), Token("text", "", 0, content=" "), *rest]
    return [Token("paragraph_open", "p", 1), line, Token("paragraph_close", "p", -1), *body]
