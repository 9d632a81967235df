"""Holds a folder that a client is about to send to the rules of one that is followed. Pure."""

import os
from collections.abc import Callable, Mapping
from functools import cache

from rushlight_rag.library.roots.ignore import IGNORE_FILE, Rules, is_hidden

_NEVER = "It is hidden, or a program's own."
_IGNORED = f"It is a temporary copy, or {IGNORE_FILE} lists it."
_UNCLEAR = f"The {IGNORE_FILE} above it has a line that is no pattern."


def screen(ignore_files: Mapping[str, str]) -> Callable[[str], str | None]:
    """Gives why a path is left out, if it is. A folder's ends in a slash. `ignore_files` are by folder."""

    @cache
    def rules_in(folder: str) -> Rules:
        above = rules_in(folder.rpartition("/")[0]) if folder else Rules()
        return above.with_text(_local(folder), ignore_files[folder]) if folder in ignore_files else above

    @cache
    def why_left_out(path: str) -> str | None:
        folder, _, name = path.removesuffix("/").rpartition("/")
        if folder and (reason := why_left_out(f"{folder}/")):
            return reason
        if is_hidden(name):
            return _NEVER
        try:
            rules = rules_in(folder)
        except ValueError:
            return _UNCLEAR
        return _IGNORED if rules.ignores(_local(path.rstrip("/")), is_folder=path.endswith("/")) else None

    return why_left_out


def _local(path: str) -> str:
    return f"/{path}".replace("/", os.sep)
