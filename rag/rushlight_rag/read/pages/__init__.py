"""Turns words placed on pages into blocks. It does not matter whether a PDF or OCR placed them."""
