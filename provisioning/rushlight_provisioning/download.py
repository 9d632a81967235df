"""Fetch a recipe's files into a folder: resumed, retried and verified."""

import hashlib
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import httpx

from rushlight_provisioning.answers import TransientError, describe, raise_if_transient
from rushlight_provisioning.errors import ProvisioningError
from rushlight_provisioning.hub import Hub
from rushlight_provisioning.recipes import Recipe
from rushlight_provisioning.records import RemoteFile, Source
from rushlight_provisioning.reporter import Reporter
from rushlight_provisioning.store import held_bytes

_HASH_CHUNK_BYTES = 2**20
_RANGE_START = re.compile(r"bytes (\d{1,19})-")


class Download:
    def __init__(
        self, hub: Hub, recipe: Recipe, folder: Path, reporter: Reporter, retry_delays: Sequence[float]
    ) -> None:
        assert recipe.facts.source
        self._hub = hub
        self._source: Source = recipe.facts.source
        self._paths = {file: folder / recipe.place(file) for file in recipe.files}
        self._total_bytes = recipe.total_bytes
        self._reporter = reporter
        self._retry_delays = retry_delays

    def run(self) -> None:
        from_earlier = {file for file in self._paths if self._held(file)}
        # With nothing left to fetch, the download policy has not been asked.
        may_fetch = any(self._held(file) < file.bytes for file in self._paths)
        corrupt = self._fetch_and_verify()
        if corrupt and may_fetch and from_earlier.issuperset(corrupt):
            # Bytes left by an earlier attempt may be at fault, after a power cut for one.
            corrupt = self._fetch_and_verify()
        if corrupt:
            raise ProvisioningError(
                "checksum_mismatch",
                f"{corrupt[0].path} from {self._source.repo} does not match its digest, and was discarded. "
                "Try again; if it recurs, a proxy or mirror is changing the file.",
                {"files": [file.path for file in corrupt]},
            )

    def _fetch_and_verify(self) -> list[RemoteFile]:
        """Returns the files that failed their check, having deleted them."""
        for file in self._paths:
            self._fetch(file)
        corrupt = []
        verified_bytes = 0
        for file, path in self._paths.items():
            if not self._matches(file, verified_bytes):
                path.unlink()
                corrupt.append(file)
            verified_bytes += file.bytes
        return corrupt

    def _fetch(self, file: RemoteFile) -> None:
        path = self._paths[file]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        other_bytes = sum(self._held(other) for other in self._paths if other != file)

        def report(file_bytes: int) -> None:
            self._reporter.report("downloading", other_bytes + min(file_bytes, file.bytes), self._total_bytes)

        failures = 0
        while (offset := self._held(file)) < file.bytes:
            report(offset)
            try:
                self._append(file, offset, report)
            except (httpx.TransportError, TransientError) as error:
                if self._held(file) > offset:
                    failures = 0  # A link that keeps dropping still gets there.
                if failures == len(self._retry_delays) or isinstance(error, httpx.UnsupportedProtocol):
                    raise self._failure(file, str(error) or type(error).__name__) from error
                asked = error.wait_seconds if isinstance(error, TransientError) else 0
                self._reporter.wait(max(self._retry_delays[failures], asked))
                failures += 1
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                raise self._failure(file, str(error)) from error

    def _append(self, file: RemoteFile, offset: int, report: Callable[[int], None]) -> None:
        with self._hub.open(self._source, file, offset) as response, self._paths[file].open("ab") as output:
            position = self._first_byte(file, response)
            if position > offset:
                raise self._failure(file, f"the hub sent from byte {position} when asked for byte {offset}")
            for chunk in response.iter_bytes():
                # A host that ignores Range sends again what is already here.
                output.write(chunk[max(offset - position, 0) :])
                position += len(chunk)
                report(max(position, offset))
                if position > file.bytes:
                    break  # Too long to pass its check, and it may never end.
        if position < file.bytes:
            raise TransientError(f"the transfer ended after {position} of {file.bytes} bytes")

    def _first_byte(self, file: RemoteFile, response: httpx.Response) -> int:
        status = response.status_code
        if status == 200:
            return 0
        if status == 206 and (match := _RANGE_START.match(response.headers.get("Content-Range", ""))):
            return int(match[1])
        raise_if_transient(response)
        raise self._failure(file, describe(response))

    def _matches(self, file: RemoteFile, verified_bytes: int) -> bool:
        digest = hashlib.sha256() if file.sha256 else hashlib.sha1(b"blob %d\0" % file.bytes)
        with self._paths[file].open("rb") as stored:
            while chunk := stored.read(_HASH_CHUNK_BYTES):
                digest.update(chunk)
                checked = min(stored.tell(), file.bytes)
                self._reporter.report("verifying", verified_bytes + checked, self._total_bytes)
        return digest.hexdigest() == (file.sha256 or file.git_blob_id)

    def _held(self, file: RemoteFile) -> int:
        return held_bytes(self._paths[file], file)

    def _failure(self, file: RemoteFile, reason: str) -> ProvisioningError:
        return ProvisioningError(
            "download_failed",
            f"Could not download {file.path} from {self._source.repo}: {reason.rstrip('.')}. "
            "What has arrived is kept, so trying again resumes.",
            {"file": file.path, "completed_bytes": self._held(file), "total_bytes": file.bytes},
        )
