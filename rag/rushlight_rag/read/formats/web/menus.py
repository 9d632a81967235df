"""Takes a site's menus, banners and sidebars off its page."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

_MAIN = "main, [role=main]"
_NEVER_MENUS = "a, h1, h2, h3, h4, h5, h6, thead, tbody, tr, td, th, code"
_MARKED = "nav, [role=navigation], [role=search], [role=menu], [role=menubar]"
_FRAMING = "header, footer, aside, [role=banner], [role=contentinfo], [role=complementary]"
_NAMED = re.compile(
    r"nav(?:bar|igation|box|header|footer|links)?(?![a-z])|menu|side-?bar|bread-?crumb|footer|header|masthead"
    r"|toolbar|pagination|portlet|skip-?(?:link|to)|social|related|catlinks|editsection",
    re.IGNORECASE,
)
_CONSENT = re.compile(r"cookie[-_]?(?:banner|bar|consent|notice)", re.IGNORECASE)


def remove_menus(tree: LexborHTMLParser) -> None:
    """A name alone is not enough: a restaurant's menu is no list of links."""
    mains = tree.css(_MAIN)
    content = _with_ancestors([*mains, *tree.css("h1")[:1]])
    framing = {node.mem_id for node in tree.css(_FRAMING)}
    inside = {node.mem_id for node in tree.css(f":is({_MAIN}, article) :is({_FRAMING})")}
    page_length = len(tree.body.text(strip=True)) if tree.body else 0
    menus = tree.css(_MARKED)
    for node in tree.css(f"body :is({_FRAMING}, [class], [id]):not({_NEVER_MENUS})"):
        attributes = node.attributes
        names = f"{attributes.get('class')} {attributes.get('id')}"
        frames = node.mem_id in framing
        if (
            _CONSENT.search(names)
            or (frames and mains and node.mem_id not in inside)
            or ((frames or _NAMED.search(names)) and _is_mostly_links(node, names, page_length))
        ):
            menus.append(node)
    for node in menus:
        if node.mem_id not in content:
            node.attrs["hidden"] = ""


def _with_ancestors(nodes: list[LexborNode]) -> set[int]:
    found: set[int] = set()
    node: LexborNode | None
    for node in nodes:
        while node is not None and node.mem_id not in found:
            found.add(node.mem_id)
            node = node.parent
    return found


def _is_mostly_links(node: LexborNode, names: str, page_length: int) -> bool:
    """Unless they are what the page is for: all of it, its headings, or the rows of a table."""
    length = len(node.text(strip=True))
    if (
        length > 0.9 * page_length
        or node.css_first("h1 a, h2 a")
        or (node.tag == "table" and "nav" not in names)
    ):
        return False
    return sum(len(link.text(strip=True)) for link in node.css("a[href]")) > length / 2
