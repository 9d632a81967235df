"""The peak memory that each model has reached on this machine, kept in one small file."""

import contextlib
import logging
import os
from pathlib import Path

from pydantic import BaseModel, ValidationError

from rushlight_provisioning import ModelFacts

_FORMAT = 1

logger = logging.getLogger(__name__)


class _Versioned(BaseModel):
    format: int = _FORMAT


class _ModelPeaks(BaseModel):
    weights_bytes: int
    bytes_by_context: dict[int, int]


class _PeakFile(_Versioned):
    machine: str
    models: dict[str, _ModelPeaks] = {}


class PeakStore:
    """Peaks only refine the budget, so a file that cannot be read or written never stops a load."""

    def __init__(self, path: Path, machine: str) -> None:
        """A file written under another `machine` is not used: a data folder can be copied or shared."""
        self._path = path
        self._machine = machine

    def peaks(self, facts: ModelFacts) -> dict[int, int]:
        stored = self._read()
        return _peaks_of(facts, stored) if stored else {}

    def record(self, facts: ModelFacts, context_tokens: int, peak_bytes: int) -> None:
        if (stored := self._read()) is None:
            return
        peaks = _peaks_of(facts, stored)
        if peak_bytes <= peaks.get(context_tokens, 0):
            return
        stored.models[facts.id] = _ModelPeaks(
            weights_bytes=facts.weights_bytes, bytes_by_context=peaks | {context_tokens: peak_bytes}
        )
        partial = self._path.with_suffix(f".{os.getpid()}.tmp")
        try:
            partial.write_text(stored.model_dump_json(), encoding="utf-8")
            partial.replace(self._path)
        except OSError as error:
            logger.warning("The measured peak could not be saved: %s", error)

    def _read(self) -> _PeakFile | None:
        """None for a newer format, which must be neither used nor overwritten."""
        with contextlib.suppress(OSError, ValidationError):
            content = self._path.read_bytes()
            if _Versioned.model_validate_json(content).format > _FORMAT:
                logger.warning(
                    "%s is from a newer Rushlight and is not used. Upgrade, or delete it.", self._path
                )
                return None
            if (stored := _PeakFile.model_validate_json(content)).machine == self._machine:
                return stored
        return _PeakFile(machine=self._machine)


def _peaks_of(facts: ModelFacts, stored: _PeakFile) -> dict[int, int]:
    model = stored.models.get(facts.id)
    # A local folder keeps its id when its weights are replaced.
    return model.bytes_by_context if model and model.weights_bytes == facts.weights_bytes else {}
