"""DOCX, in either of its dialects."""
