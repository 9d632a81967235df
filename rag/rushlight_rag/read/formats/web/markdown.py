"""Reads Markdown, by way of the HTML that it stands for."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from rushlight_rag.read.document import Paragraph
from rushlight_rag.read.formats.encodings import decode
from rushlight_rag.read.formats.text import paragraphs
from rushlight_rag.read.formats.web.directives import with_directives_opened
from rushlight_rag.read.formats.web.html import html_parts
from rushlight_rag.read.source import Part, Source

_FRONT_MATTER = re.compile(r"---\r?\n(\w+:.*?)\n---(?:\r?\n|\Z)", re.DOTALL)
_FORMATTING = re.compile(
    r"<(?:!--|/?(?:a|b|br|code|del|em|font|i|img|ins|kbd|li|mark|ol|p|r[pt]|ruby|s|small|span|strike|strong|sub|sup"
    r"|u|ul)[\s/>])",
    re.I,
)
_LAYOUT = re.compile(
    r"\s*<(?:!--|/?(?:blockquote|center|details|div|dl|h[1-6r]|picture|pre|style|summary|t[dhr]|table)\b)",
    re.I,
)


def read_markdown(source: Source) -> Iterator[Part]:
    text = decode(source.stream.read(), source.charset)
    if front_matter := _FRONT_MATTER.match(text):
        yield from paragraphs(front_matter[1])
        text = text[front_matter.end() :]
    parser = MarkdownIt("js-default", {"html": True})
    found: dict[str, dict[str, dict[str, str]]] = {}
    tokens = with_directives_opened(parser, text, found)
    # `<name>` and `List<String>` are the writer's words, which an HTML parser would swallow as tags.
    for token in tokens:
        if token.type == "html_block" and not (
            _LAYOUT.match(token.content) or _FORMATTING.match(token.content.lstrip())
        ):
            token.type = "code_block"
        for child in token.children or ():
            if child.type == "html_inline" and not _FORMATTING.match(child.content):
                child.type = "text"
        _keep_as_typed(token.children or [])
    yield from html_parts(parser.renderer.render(tokens, parser.options, {}), source.spend)
    # A footnote of one word has the shape of a link's definition, which shows nothing.
    for label, link in found.get("references", {}).items():
        if label.startswith("^"):
            yield Paragraph(f"[{label.lower()}]: {parser.normalizeLinkText(link['href'])}")


def _keep_as_typed(line: list[Token]) -> None:
    """`2*3*4` is no emphasis, and the footnote's mark in `10[^1]` is no link."""
    for index, token in enumerate(line[:-2]):
        inside, closing = line[index + 1 : index + 3]
        follows_a_digit = index > 0 and line[index - 1].content[-1:].isdigit()
        if token.type == "link_open" and inside.content.startswith("^"):
            inside.content = f"[{inside.content}]"
        elif token.type == "em_open" and closing.type == "em_close" and follows_a_digit:
            inside.content = f"{token.markup}{inside.content}{token.markup}"
