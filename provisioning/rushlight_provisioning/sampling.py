"""The sampling defaults that a model's own files may set. Pure."""

from collections.abc import Mapping

_RANGES = {
    "temperature": (0, 100),
    "top_p": (0, 1),
    "top_k": (0, 2**31),
    "min_p": (0, 1),
    "presence_penalty": (-2, 2),
    "frequency_penalty": (-2, 2),
    "repetition_penalty": (0.01, 100),
}


def usable_defaults(given: Mapping[str, object]) -> dict[str, float]:
    """Files switch an option off with null or -1, and model.json gives a count back as a float."""
    return {
        name: int(value) if name == "top_k" else value
        for name, (least, most) in _RANGES.items()
        if isinstance(value := given.get(name), int | float) and least <= value <= most
    }
