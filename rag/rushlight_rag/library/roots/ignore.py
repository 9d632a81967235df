"""Which names in a folder are left out: what is never a document, and what `.rushlightignore` lists."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from rushlight_rag.library.roots.paths import start_below

IGNORE_FILE = ".rushlightignore"

_HIDDEN_PREFIXES = (".", "~$")  # The second is Office's mark for an open document.
_NEVER_DOCUMENTS = frozenset({"node_modules", "__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini"})
# What editors and downloads leave beside a document: its past, or a part of its future.
_TRANSIENT = re.compile(r"(~|^#.*#|\.(swp|tmp|bak|part|partial|crdownload)|___jb_\w+___)$", re.IGNORECASE)


def is_hidden(name: str) -> bool:
    return name.startswith(_HIDDEN_PREFIXES) or name in _NEVER_DOCUMENTS


@dataclass(frozen=True)
class _Rule:
    start: int
    """Where the part of a path below the rule's folder begins."""
    pattern: re.Pattern[str]
    ignores: bool
    folders_only: bool

    def is_about(self, path: str, *, is_folder: bool) -> bool:
        # pathspec also matches all that lies in a matching folder, by a group. git judges each level alone.
        match = self.pattern.search(path[self.start :].replace(os.sep, "/"))
        return match is not None and match.lastgroup is None and (is_folder or not self.folders_only)


@dataclass(frozen=True)
class Rules:
    """Those of a folder and of the folders above it. The first that is about a path decides."""

    rules: tuple[_Rule, ...] = ()

    def within(self, folder: str) -> "Rules":
        """Raises `OSError` or `ValueError` for an ignore file that cannot be understood."""
        try:
            return self.with_text(folder, Path(folder, IGNORE_FILE).read_text("utf-8-sig"))
        except FileNotFoundError:
            return self

    def with_text(self, folder: str, text: str) -> "Rules":
        own = []
        for line in reversed(text.splitlines()):
            folders_only = line.rstrip().endswith("/")
            parsed = GitIgnoreSpecPattern(line.rstrip()[:-1] if folders_only else line)
            if parsed.regex:
                own.append(_Rule(start_below(folder), parsed.regex, bool(parsed.include), folders_only))
        return Rules((*own, *self.rules))

    def ignores(self, path: str, *, is_folder: bool) -> bool:
        for rule in self.rules:
            if rule.is_about(path, is_folder=is_folder):
                return rule.ignores
        return not is_folder and bool(_TRANSIENT.search(path[path.rfind(os.sep) + 1 :]))
