"""Hands a file to its format's reader, and puts each failure in a user's words."""

from dataclasses import replace
from pathlib import Path

from rushlight_rag.read.document import Document, ExtractionError, Gap, too_large
from rushlight_rag.read.registry import FORMATS, WITHOUT_OCR, all_readers, has_ocr
from rushlight_rag.read.sniff import refusal
from rushlight_rag.read.source import Part, Reading, Source, failures_in_words

_NO_OCR = "It is a scan or a picture, and OCR is not installed. Install rushlight[ocr]."


def read_document(path: Path, name: str, max_unpacked_bytes: int, ocr: bool = False) -> Document:
    try:
        if path.stat().st_size > max_unpacked_bytes:
            raise too_large(max_unpacked_bytes)
        stream = path.open("rb")
    except OSError as error:
        raise ExtractionError("unreadable", f"The file cannot be opened: {error.strerror}.") from error
    reading = Reading(max_unpacked_bytes, _read)
    with stream:
        parts = _read(Source(stream, name, ocr and has_ocr(), reading))
    blocks = tuple(part for part in parts if not isinstance(part, Gap))
    gaps = tuple(dict.fromkeys(part for part in parts if isinstance(part, Gap)))
    if any(gap.awaits_ocr for gap in gaps) and not has_ocr():
        if not blocks:
            raise ExtractionError("no_text_layer", f"The file has no text. {_NO_OCR}")
        gaps = tuple(replace(g, reason=_NO_OCR, awaits_ocr=False) if g.awaits_ocr else g for g in gaps)
        reading.readers.add(WITHOUT_OCR)
    if not blocks and not any(gap.awaits_ocr for gap in gaps):
        cause = f" {gaps[0].notice}" if gaps else ""
        raise ExtractionError("empty", f"The file holds no text.{cause}")
    if reading.skipped_a_file:
        reading.readers.add(all_readers())
    return Document(blocks, gaps, " ".join(sorted(reading.readers)))


def _read(source: Source) -> list[Part]:
    with failures_in_words():
        if not source.head:
            raise ExtractionError("empty", "The file is empty.")
        chosen = next((each for each in FORMATS if each.sniff(source)), None)
        source.stream.seek(0)
        if chosen is None:
            raise refusal(source)
        source.reading.readers.add(chosen.label)
        return list(chosen.read(source))
