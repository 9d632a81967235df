"""Recognises the text in a picture. Only this file may be imported without the `ocr` extra."""

LONGEST_SIDE = 3000
"""In pixels: an A4 page at about 250 dots an inch. A larger picture is scaled down."""
