"""Turns a file into a `Document`."""

from rushlight_rag.extract.document import Document, ExtractionError, Heading, Paragraph, Table

__all__ = ["Document", "ExtractionError", "Heading", "Paragraph", "Table"]
