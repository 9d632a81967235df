"""Turns a file into a `Document`. The readers are imported only by the process that runs them."""

from rushlight_rag.read.document import Document, ExtractionError, Gap, Heading, Paragraph, Table
from rushlight_rag.read.extractor import Extractor

__all__ = ["Document", "ExtractionError", "Extractor", "Gap", "Heading", "Paragraph", "Table"]
