"""The folder that holds a model's weights as Rushlight's own kernels read them.

It is derived from the stored bundle, so it is no part of the manifest, and may be deleted at any time.
"""

import json
import os
from pathlib import Path

FORMAT = 1
FOLDER = f"fused-{FORMAT}"  # Versions that share a store each find their own.
_SIZES = "sizes.json"


def seal(folder: Path) -> None:
    """Mark the folder as whole, once all that it holds is on the disk."""
    sizes = {}
    for path in folder.iterdir():
        with path.open("r+b") as file:
            os.fsync(file.fileno())
        sizes[path.name] = path.stat().st_size
    (folder / _SIZES).write_text(json.dumps(sizes), encoding="utf-8")


def sealed_bytes(folder: Path) -> int | None:
    """None if the folder is missing, unfinished, or has files that changed size."""
    try:
        sizes = dict(json.loads((folder / _SIZES).read_bytes()))
        whole = all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError, TypeError):
        return None
    return sum(sizes.values()) if whole and sizes else None
