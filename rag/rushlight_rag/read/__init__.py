"""Turns a file into a `Document`. The readers are imported only by the process that runs them."""

from rushlight_rag.read.document import Document, DrawnPage, ExtractionError, Gap, Heading, Paragraph, Table
from rushlight_rag.read.extractor import Extractor
from rushlight_rag.read.registry import all_readers, is_outdated

__all__ = [
    "Document",
    "DrawnPage",
    "ExtractionError",
    "Extractor",
    "Gap",
    "Heading",
    "Paragraph",
    "Table",
    "all_readers",
    "is_outdated",
]
