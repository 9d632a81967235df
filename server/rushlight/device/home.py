"""Makes sure that the data folder is usable, and private to its user."""

import logging
import os
import stat
import sys
from pathlib import Path

from rushlight.errors import RushlightError

logger = logging.getLogger(__name__)


def make_private(home: Path) -> None:
    """Creates the folder if need be. What lies inside is then out of others' reach, whatever its own mode."""
    try:
        home.mkdir(mode=stat.S_IRWXU, parents=True, exist_ok=True)
    except OSError as error:
        raise RushlightError(
            "invalid_request",
            f"The data folder {home} cannot be made: {error.strerror}. Set RUSHLIGHT_HOME to another.",
            param="home",
        ) from None
    if not os.access(home, os.W_OK | os.X_OK):
        message = f"The data folder {home} is read-only. Make it writable, or set RUSHLIGHT_HOME to another."
        raise RushlightError("invalid_request", message, param="home")
    mode = home.stat().st_mode
    # Windows has access lists in place of modes, and those of a user's profile are private already.
    if sys.platform == "win32" or not mode & (stat.S_IRWXG | stat.S_IRWXO):
        return
    problem = "Other users can read the data folder %s, %s. Set home to a folder of your own."
    if mode & stat.S_ISVTX:  # Closing a folder such as /tmp would break every other program.
        logger.warning(problem, home, "which is meant to be shared")
        return
    try:
        home.chmod(stat.S_IRWXU)
    except OSError:
        logger.warning(problem, home, "and its mode cannot be changed")
