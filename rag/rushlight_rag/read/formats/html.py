"""Reads HTML as a browser shows it, less scripts and navigation."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rushlight_rag.read.document import Block, Heading, Paragraph
from rushlight_rag.read.formats.lines import one_line, superscript, tidy_lines, visible
from rushlight_rag.read.formats.tables import table_blocks
from rushlight_rag.read.formats.text import decode
from rushlight_rag.read.source import Source

_NOT_CONTENT = re.compile("script|style|noscript|template|svg|nav|select|iframe|annotation|rp|rt")
_BLOCK = re.compile(
    "address|article|aside|blockquote|caption|center|dd|details|div|dl|dt|fieldset|figcaption|figure|footer"
    "|form|h[1-6]|header|hr|legend|li|main|ol|p|pre|section|summary|table|td|th|tr|ul"
)
_HEADING = re.compile("h[1-6]")
_WIDEST_SPAN = 64
_LONGEST_REPEATED_CELL = 200


def read_page(source: Source) -> list[Block]:
    return read_html(decode(source.stream.read()))


def read_html(markup: str, *, with_title: bool = True) -> list[Block]:
    tree = LexborHTMLParser(markup)
    blocks = list(_blocks(tree.body)) if tree.body else []
    title = tree.css_first("head > title") if with_title else None
    has_own_title = any(isinstance(block, Heading) and block.level == 1 for block in blocks)
    if blocks and title and not has_own_title and (text := one_line(title.text())):
        blocks.insert(0, Heading(text, 1))
    return blocks


def _blocks(root: LexborNode, *, structured: bool = True) -> Iterator[Block]:
    """Walks with its own stack: pages with unclosed tags nest deeper than Python may recurse."""
    parts: list[str] = []
    bullet = ""
    stack: list[tuple[LexborNode | None, str]] = [(None, ""), *_children(root)]
    while stack:
        node, marker = stack.pop()
        tag = (node.tag or "") if node is not None else "p"
        if _BLOCK.fullmatch(tag):
            if text := tidy_lines("".join(parts)):
                yield Paragraph(bullet + text)
                bullet = ""
            parts, bullet = [], marker or (bullet if node is not None else "")
        if node is None or (node.is_element_node and _is_hidden(node, tag)):
            continue
        if node.is_text_node or tag in ("br", "sup"):
            parts.append(_inline_text(node, parts[-1] if parts else ""))
        elif structured and (blocks := _structure(node, tag)) is not None:
            yield from blocks
        else:
            stack += [(None, "")] if _BLOCK.fullmatch(tag) else []
            stack += _children(node)


def _children(node: LexborNode) -> list[tuple[LexborNode, str]]:
    """Last child first, each with its list marker."""
    start = (node.attributes.get("start") or "") if node.tag == "ol" else ""
    number = int(start) if start.isdecimal() and len(start) < 10 else 1
    children = []
    child = node.child
    while child is not None:
        is_item = child.tag == "li"
        children.append((child, "" if not is_item else f"{number}. " if node.tag == "ol" else "- "))
        number += is_item
        child = child.next
    return children[::-1]


def _is_hidden(node: LexborNode, tag: str) -> bool:
    attributes = node.attributes
    return (
        bool(_NOT_CONTENT.fullmatch(tag)) or "hidden" in attributes or attributes.get("role") == "navigation"
    )


def _inline_text(node: LexborNode, before: str) -> str:
    if node.tag == "br":
        return "\n"
    text = node.text().replace("\n", " ")
    return superscript(before, text) if node.tag == "sup" else text


def _structure(node: LexborNode, tag: str) -> list[Block] | None:
    if _HEADING.fullmatch(tag):
        return [Heading(text, int(tag[1]))] if (text := _flat_text(node)) else []
    if tag == "pre":
        for line_break in node.css("br"):
            line_break.replace_with("\n")
        code = "\n".join(line.rstrip() for line in visible(node.text()).splitlines() if line.strip())
        return [Paragraph(code)] if code else []
    # A table that holds headings or tables lays out a page, and is read as running text.
    if tag == "table" and node.css_first("tr:has(table, h1, h2, h3)") is None:
        return list(_table(node))
    return None


def _flat_text(node: LexborNode) -> str:
    return one_line(" ".join(b.text for b in _blocks(node, structured=False) if isinstance(b, Paragraph)))


def _table(table: LexborNode) -> Iterator[Block]:
    if (caption := table.css_first("caption")) and (text := _flat_text(caption)):
        yield Paragraph(text)
    rows = [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in table.css("tr")]
    has_column_names = any(len(row) > 1 and all(cell.tag == "th" for cell in row) for row in rows)
    if (
        has_column_names
        or max(map(len, rows), default=0) > 2
        or not any(r and r[0].tag == "th" for r in rows)
    ):
        yield from table_blocks(_grid(rows))
    else:  # Labels down the side, as in a list of specifications.
        lines = (": ".join(filter(None, (_flat_text(cell).rstrip(":") for cell in row))) for row in rows)
        yield from map(Paragraph, filter(None, lines))


def _grid(rows: list[list[LexborNode]]) -> Iterator[list[str]]:
    """Keeps each cell under its column's name, whatever the cells around it span."""
    hanging: dict[int, tuple[str, int]] = {}
    for index, row in enumerate(rows):
        cells: list[str] = []
        for cell in row:
            while (above := hanging.get(len(cells))) and above[1] > index:
                cells.append(above[0])
            text = _flat_text(cell)
            for part in [text] + [""] * (_span(cell, "colspan") - 1):
                repeated = part if len(part) <= _LONGEST_REPEATED_CELL else ""
                hanging[len(cells)] = repeated, index + _span(cell, "rowspan")
                cells.append(part)
        while (above := hanging.get(len(cells))) and above[1] > index:
            cells.append(above[0])
        yield cells


def _span(cell: LexborNode, attribute: str) -> int:
    value = cell.attributes.get(attribute) or ""
    return min(int(value[:4]), _WIDEST_SPAN) if value.isdecimal() else 1
