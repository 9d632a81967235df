"""Keeps out what a user has removed from a store: by its path, and by its bytes under any other."""

import hashlib
from collections.abc import Collection

from rushlight_rag.library.records.roots import Roots, path_digest

_OF_NO_BYTES = hashlib.sha256().hexdigest()


class Exclusions:
    def __init__(self, roots: Roots, store_id: str, listed: Collection[str]) -> None:
        self._roots = roots
        self._store_id = store_id
        self._sha256_by_path = roots.exclusions(store_id)
        self._path_by_sha256 = {sha256: key for key, sha256 in self._sha256_by_path.items() if sha256}
        self._path_by_sha256.pop(_OF_NO_BYTES, None)
        self._listed = set(map(path_digest, listed)) if self._sha256_by_path else set()

    def keep_out(self, path: str, sha256: str | None) -> bool:
        """Whether a file must stay out. If so, its present path and bytes are noted for the next time."""
        if not self._sha256_by_path:
            return False
        key, earlier = path_digest(path), self._path_by_sha256.get(sha256 or "")
        if key not in self._sha256_by_path and not earlier:
            return False
        if earlier and earlier not in self._listed:
            self._roots.readmit(self._store_id, earlier)  # It was renamed, so its old name is free.
        if key not in self._sha256_by_path or self._sha256_by_path[key] != sha256:
            self._roots.exclude(self._store_id, path, sha256)
        return True
