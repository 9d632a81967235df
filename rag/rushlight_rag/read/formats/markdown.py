"""Reads Markdown, by way of the HTML that it stands for."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from rushlight_rag.read.document import Block
from rushlight_rag.read.formats.html import read_html
from rushlight_rag.read.formats.text import decode, read_text
from rushlight_rag.read.source import Source

_FRONT_MATTER = re.compile(r"---\r?\n(\w+:.*?)\n---\r?\n", re.DOTALL)
_FORMATTING = re.compile(
    r"<(?:!--|/?(?:a|b|br|code|del|em|font|i|img|kbd|li|mark|p|s|small|span|strong|sub|sup|u|ul)[\s/>])", re.I
)
_LAYOUT = re.compile(
    r"\s*<(?:!--|/?(?:blockquote|center|details|div|dl|h[1-6r]|ol|picture|pre|style|summary|t[dhr]|table)\b)",
    re.I,
)


def read_markdown(source: Source) -> Iterator[Block]:
    text = decode(source.stream.read())
    if front_matter := _FRONT_MATTER.match(text):
        yield from read_text(front_matter[1])
        text = text[front_matter.end() :]
    parser = MarkdownIt("js-default", {"html": True})
    tokens = parser.parse(text)
    # `<name>` and `List<String>` are the writer's words, which an HTML parser would swallow as tags.
    for token in tokens:
        if token.type == "html_block" and not (
            _LAYOUT.match(token.content) or _FORMATTING.match(token.content.lstrip())
        ):
            token.type = "code_block"
        for child in token.children or ():
            if child.type == "html_inline" and not _FORMATTING.match(child.content):
                child.type = "text"
    yield from read_html(parser.renderer.render(tokens, parser.options, {}))
