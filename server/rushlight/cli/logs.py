"""Sends logs to stderr, at our own level for our own code only."""

import logging

from rushlight.settings import Settings

_TRACE = 5


def configure_logging(settings: Settings) -> None:
    logging.addLevelName(_TRACE, "TRACE")
    # Other libraries stay at WARNING, since their DEBUG lines quote what users sent.
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    for package in ("rushlight", "rushlight_rag", "rushlight_provisioning"):
        logging.getLogger(package).setLevel(settings.log_level.upper())
