"""Checked numbers from a model's configuration, which is a stranger's file."""

import math
from collections.abc import Mapping
from typing import Any

from .errors import ConversionError

Config = Mapping[str, Any]

MAX_SIZE = 1 << 21  # Far above any real model's. A damaged file must not ask for endless time or memory.


def size(config: Config, key: str, default: int | None = None, limit: int = MAX_SIZE) -> int:
    value = default if config.get(key) is None else config[key]
    if type(value) is not int or not 0 < value <= limit:
        raise ConversionError(f"The model's {key} must be a whole number from 1 to {limit}, not {value!r}.")
    return value


def positive(config: Config, key: str, default: float | None = None) -> float:
    value = default if config.get(key) is None else config[key]
    if not isinstance(value, int | float) or not 0 < value < math.inf:
        raise ConversionError(f"The model's {key} must be a positive number, not {value!r}.")
    return float(value)
