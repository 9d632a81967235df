"""Parses XML into trees with bare names, since the dialects of one format differ in their namespaces."""

from collections.abc import Callable, Container, Iterator
from functools import lru_cache
from typing import IO
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from rushlight_rag.read.document import ExtractionError

_CHUNK_BYTES = 2**18


def parse(stream: IO[bytes]) -> Element:
    builder = TreeBuilder()

    def start(name: str, attributes: dict[str, str]) -> None:
        builder.start(_bare(name), attributes and _bare_keys(attributes))

    _parser(builder, start, builder.end).Parse(stream.read(), True)
    return builder.close()


def elements(stream: IO[bytes], whole: Container[str], opening: Container[str] = ()) -> Iterator[Element]:
    """In order, holding few at once: the outermost with a tag in `whole`, and the opening tags of others."""
    builder = TreeBuilder()
    ready: list[Element] = []
    depth = 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        tag = _bare(name)
        if depth or tag in whole:
            depth += 1
            builder.start(tag, attributes and _bare_keys(attributes))
        elif tag in opening:
            ready.append(Element(tag, _bare_keys(attributes)))

    def end(name: str) -> None:
        nonlocal depth
        if depth:
            depth -= 1
            element = builder.end(name)
            if not depth:
                ready.append(element)
                del holder[:]

    holder = builder.start("", {})
    parser = _parser(builder, start, end)
    while True:
        chunk = stream.read(_CHUNK_BYTES)
        parser.Parse(chunk, not chunk)
        yield from ready
        ready.clear()
        if not chunk:
            return


def integer(text: str | None, default: int = 0) -> int:
    try:
        return int(text or "")
    except ValueError:
        return default


def is_true(text: str | None) -> bool:
    return text in ("1", "true", "on")


def _parser(
    builder: TreeBuilder, start: Callable[[str, dict[str, str]], None], end: Callable[[str], object]
) -> expat.XMLParserType:
    parser = expat.ParserCreate(namespace_separator="}")
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse_definition
    return parser


def _refuse_definition(*_: object) -> None:
    """No office program writes one. It can swell without bound, or name a file to fetch."""
    raise ExtractionError("damaged", "The file holds instructions that are unsafe to follow. Save it anew.")


def _bare_keys(attributes: dict[str, str]) -> dict[str, str]:
    if "}" not in "".join(attributes):
        return attributes
    return {_bare(key): value for key, value in attributes.items()}


@lru_cache(maxsize=4096)
def _bare(name: str) -> str:
    namespace, _, local = name.rpartition("}")
    return f"r:{local}" if "officeDocument" in namespace and namespace.endswith("relationships") else local
