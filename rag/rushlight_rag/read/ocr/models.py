"""rapidocr's two models: one finds lines, and one reads them."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rapidocr
from numpy.typing import NDArray
from rapidocr.ch_ppocr_det import TextDetector
from rapidocr.ch_ppocr_rec import TextRecInput, TextRecognizer

from rushlight_rag.read.document import ExtractionError

Grey = NDArray[np.uint8]

FOLDER = Path(rapidocr.__file__).parent / "models"
_DETECTION_PIXELS = 1_200_000
"""Finding lines takes less detail than reading them, and its time and memory grow with the area."""
_MARGIN_PIXELS = 32


@dataclass(frozen=True, slots=True)
class Reading:
    text: str
    confidence: float
    places: list[float]
    """The middle of each character but spaces, as a share of the line's width."""


@cache
def _models() -> tuple[Any, Any]:
    threads = 2 if (os.cpu_count() or 1) >= 4 else 1
    cv2.setNumThreads(1)
    config = rapidocr.RapidOCR(
        params={
            "Global.log_level": "critical",
            "EngineConfig.onnxruntime.intra_op_num_threads": threads,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
            "Det.limit_side_len": 32,
            "Det.max_candidates": 3000,
            "Rec.rec_img_shape": [3, 48, 96],
        }
    ).cfg
    for part, name in ((config.Det, "PP-OCRv6_det_small.onnx"), (config.Rec, "PP-OCRv6_rec_small.onnx")):
        if not (FOLDER / name).is_file():
            raise ExtractionError("unreadable", "OCR's models are missing. Install rushlight[ocr] again.")
        # Given no path, rapidocr would download a model that it finds missing or changed.
        part.model_path, part.engine_cfg = str(FOLDER / name), config.EngineConfig.onnxruntime
    config.Rec.font_path = None
    return TextDetector(config.Det), TextRecognizer(config.Rec)


def find_lines(picture: Grey) -> NDArray[np.float64]:
    """Each line's four corners, clockwise from the top left."""
    scale = min(2, (_DETECTION_PIXELS / picture.size) ** 0.5)
    # A page with one small picture is mostly blank, and the time goes by the area.
    x, y, wide, tall = cv2.boundingRect(np.asarray(picture < 250, np.uint8))
    margin = round(_MARGIN_PIXELS / scale)
    left, top = max(0, x - margin), max(0, y - margin)
    picture = picture[top : y + tall + margin, left : x + wide + margin]
    height, width = picture.shape
    size = max(32, round(width * scale / 32) * 32), max(32, round(height * scale / 32) * 32)
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    boxes = _models()[0](cv2.cvtColor(small, cv2.COLOR_GRAY2BGR)).boxes
    if boxes is None:
        return np.zeros((0, 4, 2))
    return np.asarray(np.array(boxes) * (width / size[0], height / size[1]) + (left, top), np.float64)


def read_line(picture: Grey) -> Reading:
    result = _models()[1](TextRecInput(img=cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR), return_word_box=True))
    words = result.word_results[0]
    places = [(step + 0.5) / words.line_txt_len for word in words.word_cols for step in word]
    return Reading(result.txts[0], result.scores[0], places)
