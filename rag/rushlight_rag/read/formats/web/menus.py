"""Takes a site's menus, banners and sidebars off its page."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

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
    mains = tree.css("main, [role=main]")
    content = _with_ancestors([*mains, *tree.css("h1")[:1]])
    doomed = tree.css(_MARKED)
    for node in tree.css(f"{_FRAMING}, body [class], body [id]"):
        attributes = node.attributes
        names = f"{attributes.get('class')} {attributes.get('id')}"
        frames = node.tag in ("header", "footer", "aside") or attributes.get("role") in (
            "banner",
            "contentinfo",
        )
        if (frames or _NAMED.search(names) or _CONSENT.search(names)) and node.mem_id not in content:
            doomed += [node] if _CONSENT.search(names) or _is_furniture(node, frames and bool(mains)) else []
    protected = _with_ancestors(mains)
    for node in doomed:
        if node.mem_id not in protected:
            node.attrs["hidden"] = ""


def _with_ancestors(nodes: list[LexborNode]) -> set[int]:
    found: set[int] = set()
    node: LexborNode | None
    for node in nodes:
        while node is not None and node.mem_id not in found:
            found.add(node.mem_id)
            node = node.parent
    return found


def _is_furniture(node: LexborNode, frames_the_main_part: bool) -> bool:
    if node.tag in ("a", "h1", "h2", "h3", "h4", "h5", "h6", "tr", "td", "th", "code"):
        return False
    outer = node.parent
    while frames_the_main_part and outer is not None:
        frames_the_main_part = outer.tag not in ("main", "article") and outer.attributes.get("role") != "main"
        outer = outer.parent
    if frames_the_main_part:
        return True
    linked = sum(len(link.text(strip=True)) for link in node.css("a[href]"))
    return linked > len(node.text(strip=True)) / 2 and node.css_first("h1 a, h2 a") is None
