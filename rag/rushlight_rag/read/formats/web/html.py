"""Reads HTML as a browser shows it, without running its scripts."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rushlight_rag.read.document import Gap, Heading, Paragraph
from rushlight_rag.read.formats.containers.xml import integer
from rushlight_rag.read.formats.encodings import decode_markup
from rushlight_rag.read.formats.lines import one_line, visible
from rushlight_rag.read.formats.model.cells import Cell, table_items
from rushlight_rag.read.formats.model.runs import PLAIN, Look, Runs
from rushlight_rag.read.formats.model.story import Item, flat_text, settled
from rushlight_rag.read.formats.web import inline
from rushlight_rag.read.formats.web.css import Style, Stylesheet
from rushlight_rag.read.formats.web.menus import remove_menus
from rushlight_rag.read.source import Part, Source

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div", "dl", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main", "ol"),
    *("p", "pre", "section", "summary", "table", "td", "th", "tr", "ul", "textarea", "text", *_HEADINGS),
}
_BLOCK_DISPLAYS = {"block", "flex", "grid", "list-item", "table", "table-row"}
_WIDEST_SPAN = 1000
_UNWRITTEN = {
    "frame, iframe": Gap("the page's text", "It is in other pages, which are not fetched. Print it as PDF."),
    "script": Gap("the page's text", "A script writes it, and scripts are not run. Print it as PDF."),
}


class _Step(NamedTuple):
    node: LexborNode | None
    """None ends a block."""
    look: Look = PLAIN
    label: str = ""
    keeps_lines: bool = False
    stands_apart: bool = False
    """As each child of a flexible box or a grid does."""


def read_page(source: Source) -> list[Part]:
    return page_parts(decode_markup(source.stream.read(), source.charset), source.spend)


def page_parts(markup: str, spend: Callable[[int], None]) -> list[Part]:
    tree = LexborHTMLParser(markup)
    remove_menus(tree)
    parts = html_parts(tree, spend)
    gaps = [gap for tags, gap in _UNWRITTEN.items() if not parts and tree.css_first(tags)][:1]
    title = tree.css_first("head > title")
    has_own_title = any(isinstance(part, Heading) and part.level == 1 for part in parts)
    if title and not has_own_title and (text := one_line(title.text())):
        parts.insert(0, Heading(text, 1))
    return parts + gaps


def html_parts(
    page: str | LexborHTMLParser, spend: Callable[[int], None], stylesheets: Iterable[str] = ()
) -> list[Part]:
    tree = LexborHTMLParser(page) if isinstance(page, str) else page
    styles = Stylesheet(tree, stylesheets)
    parts = list(settled(_Page(styles, spend).items(tree.body, PLAIN))) if tree.body else []
    if styles.is_too_large:
        parts.append(Gap("the page's styles", "They are too many to apply, so hidden text may be included."))
    return parts


class _Page:
    def __init__(self, styles: Stylesheet, spend: Callable[[int], None]) -> None:
        self._styles, self._spend = styles, spend

    def items(self, root: LexborNode, look: Look, *, structured: bool = True) -> Iterator[Item]:
        """Walks with its own stack: pages with unclosed tags nest deeper than Python may recurse."""
        runs, label = Runs(), ""
        stack = [_Step(None), *self._children(_Step(root, look), {}, {})]
        while stack:
            node, look, own_label, keeps_lines, stands_apart = step = stack.pop()
            if stands_apart:
                runs.add(" ")
            if node is not None and node.is_text_node:
                text = node.text_content or ""
                runs.add(text if keeps_lines else text.replace("\n", " "), look)
                continue
            tag, attributes, style = ("p", {}, {}) if node is None else self._describe(node)
            if not tag:
                continue
            if is_block := tag in _BLOCKS or style.get("display") in _BLOCK_DISPLAYS:
                if text := runs.take():
                    yield Paragraph(f"{label} {text}".lstrip())
                label = style.get("number") or own_label or ("" if text or node is None else label)
            if node is None:
                continue
            look = inline.look_of(look, tag, attributes, style)
            if not is_block and (
                "number" in style or tag == "button" or style.get("display") == "table-cell"
            ):
                runs.add(f" {style.get('number', '')} ", look)
            if (replaced := inline.replaced_text(node, tag, attributes)) is not None:
                runs.add(replaced, look)
            elif structured and (items := self._structure(node, tag, look, label)) is not None:
                yield from items
                label = ""
            else:
                keeps_lines |= tag in ("pre", "textarea") or style.get("white-space", "").startswith("pre")
                stack += [_Step(None)] * is_block
                stack += self._children(step._replace(look=look, keeps_lines=keeps_lines), attributes, style)

    def _describe(self, node: LexborNode) -> tuple[str, inline.Attributes, Style]:
        """What is not shown has no tag."""
        if not node.is_element_node:
            return "", {}, {}
        tag, attributes = node.tag or "", node.attributes
        style = self._styles.of(node, attributes.get("style"))
        return "" if inline.is_hidden(node, tag, attributes, style) else tag, attributes, style

    def _shown(self, parent: LexborNode, *tags: str) -> list[tuple[LexborNode, inline.Attributes, Style]]:
        described = ((child, *self._describe(child)) for child in parent.iter() if child.tag in tags)
        return [(child, attributes, style) for child, tag, attributes, style in described if tag]

    def _children(self, parent: _Step, attributes: inline.Attributes, style: Style) -> list[_Step]:
        """Last child first, each with its list label."""
        assert parent.node is not None
        labels = {}
        if parent.node.tag in ("ol", "ul"):
            items, step = self._shown(parent.node, "li"), -1 if "reversed" in attributes else 1
            kind = inline.list_style(attributes, style, "decimal" if parent.node.tag == "ol" else "bullet")
            number = integer(attributes.get("start"), len(items) if step < 0 else 1) - step
            for item, own, own_style in items:
                number = integer(own.get("value"), number + step)
                labels[item.mem_id] = inline.list_label(number, inline.list_style(own, own_style, kind))
        children = parent.node.iter(include_text=True)
        apart = style.get("display", "").endswith(("flex", "grid"))
        return [_Step(c, parent.look, labels.get(c.mem_id, ""), parent.keeps_lines, apart) for c in children][
            ::-1
        ]

    def _structure(self, node: LexborNode, tag: str, look: Look, label: str) -> list[Item] | None:
        if tag in _HEADINGS:
            text = flat_text(self.items(node, look, structured=False)).removesuffix("¶").strip()
            return [Heading(f"{label.strip('-')} {text}".lstrip(), _HEADINGS[tag])] if text else []
        if tag == "pre" and look.is_current and all(map(self._is_plain, node.css("*"))):
            for line_break in node.css("br"):
                line_break.replace_with("\n")
            code = "\n".join(line.rstrip() for line in visible(node.text()).splitlines() if line.strip())
            return [Paragraph(code)] if code else []
        # A table that holds tables, or headings and no names, lays out a page, and is read as running text.
        if tag == "table" and not node.css_first(
            "tr:has(table)" if node.css_first("th") else "tr:has(table, h1, h2, h3)"
        ):
            return self._table(node, look)
        return None

    def _is_plain(self, node: LexborNode) -> bool:
        tag, attributes, style = self._describe(node)
        return bool(tag) and inline.look_of(PLAIN, tag, attributes, style) == PLAIN

    def _table(self, table: LexborNode, look: Look) -> list[Item]:
        captions = [item for node, _, _ in self._shown(table, "caption") for item in self.items(node, look)]
        rows: list[list[Cell]] = []
        tags: list[list[str | None]] = []
        taken_until: dict[int, int] = {}
        groups = [group for tag in ("thead", "tbody", "tfoot") for group in self._shown(table, tag)]
        for group, attributes, style in groups:
            group_look = inline.look_of(look, "tbody", attributes, style)
            for row, own, own_style in self._shown(group, "tr"):
                row_look, cells = (
                    inline.look_of(group_look, "tr", own, own_style),
                    self._shown(row, "td", "th"),
                )
                rows.append(self._cells(cells, row_look, len(rows), taken_until))
                tags.append([cell.tag for cell, _, _ in cells])
        if any(row == ["th", "td"] for row in tags) and all(row in (["th", "td"], row[:1]) for row in tags):
            # Labels down the side, as in a list of specifications.
            texts = ([flat_text(cell.items) for cell in row] for row in rows)
            lines = (": ".join(text.rstrip(":") for text in row if text) for row in texts)
            return [*captions, *map(Paragraph, filter(None, lines))]
        return captions + table_items(rows, self._spend)

    def _cells(
        self,
        nodes: list[tuple[LexborNode, inline.Attributes, Style]],
        look: Look,
        row: int,
        taken_until: dict[int, int],
    ) -> list[Cell]:
        cells, column = [], 0
        for node, attributes, style in nodes:
            while taken_until.get(column, 0) > row:
                self._spend(8)
                column += 1
            width = min(max(integer(attributes.get("colspan"), 1), 1), _WIDEST_SPAN)
            height = integer(attributes.get("rowspan"), 1) or 65_534
            items = list(self.items(node, inline.look_of(look, "td", attributes, style)))
            cells.append(Cell(items, column, column + width, height))
            if height > 1:
                self._spend(64 * width)
                taken_until |= dict.fromkeys(range(column, column + width), row + height)
            column += width
        return cells
