"""Speak to a Hugging Face hub: pin a revision, list a folder, open a file."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from time import sleep
from typing import Annotated, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, Field, HttpUrl, NonNegativeInt, TypeAdapter, ValidationError

from rushlight_provisioning.answers import TransientError, describe, raise_if_transient
from rushlight_provisioning.environment import Token, find_token, require_online
from rushlight_provisioning.errors import ProvisioningError
from rushlight_provisioning.recipes import Recipe
from rushlight_provisioning.records import License, RemoteFile, Source
from rushlight_provisioning.references import Reference, parse_hub_location
from rushlight_provisioning.survey import MAX_CONFIG_BYTES, MODULE_FOLDER, TEMPLATE_FILE, Listing, survey

MAX_LISTING_PAGES = 100
MAX_MODULES = 16
# Somebody is waiting for a plan and cannot cancel it, so it gives up sooner than a download does.
_PLAN_RETRIES = 3
_MOST_PLAN_WAIT_SECONDS = 61
_TIMEOUT = httpx.Timeout(30, connect=10)
# The hub writes licence ids in lower case; these are SPDX's spellings of the common ones.
_SPDX_IDS = ("Apache-2.0", "MIT", "BSD-2-Clause", "BSD-3-Clause", "CC-BY-4.0", "CC-BY-SA-4.0", "CC-BY-NC-4.0")

_Parsed = TypeVar("_Parsed")


class _Card(BaseModel):
    license: str | list[str] | None = None
    license_name: str | None = None


class _Revision(BaseModel):
    sha: Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")]
    card: _Card | None = Field(None, alias="cardData")


class _LargeFile(BaseModel):
    oid: str


class _Entry(BaseModel):
    type: str
    path: str
    oid: str
    size: NonNegativeInt = 0
    lfs: _LargeFile | None = None


class Hub:
    def __init__(
        self, client: httpx.Client, endpoint: str, token: Token | None, retry_delays: Sequence[float]
    ) -> None:
        self._client = client
        self._token = token
        self._retry_delays = retry_delays
        self.endpoint = endpoint

    def recipe(self, reference: Reference) -> Recipe:
        """Reads the listing and the model's small configuration files, and no weights."""
        location = parse_hub_location(reference.name)
        require_online(reference.name)
        url = f"{self.endpoint}/api/models/{location.repo}/revision/{quote(location.revision, safe='')}"
        revision = self._parse(_Revision, self._read(url, reference)[0])
        source = Source(location.repo, revision.sha)
        files, folders = self._list(source, location.folder, reference)
        modules = list(filter(MODULE_FOLDER.fullmatch, folders)) if "modules.json" in files else []
        for module in modules[:MAX_MODULES]:
            inside, _ = self._list(source, f"{location.folder}/{module}".lstrip("/"), reference)
            files |= {f"{module}/{name}": file for name, file in inside.items()}
        if location.folder and TEMPLATE_FILE not in files:
            # A repository of several builds often keeps one template for them all.
            root, _ = self._list(source, "", reference)
            files |= {name: file for name, file in root.items() if name == TEMPLATE_FILE}

        def read(name: str) -> bytes:
            return self._read(self._file_url(source, files[name]), reference)[0]

        found = survey(Listing(reference, {name: file.bytes for name, file in files.items()}, read))
        facts = replace(found.facts, source=source, license=self._license(source, revision.card or _Card()))
        return Recipe(facts, found.form, tuple(files[name] for name in found.names))

    @contextmanager
    def open(self, source: Source, file: RemoteFile, offset: int) -> Iterator[httpx.Response]:
        # A range counts the bytes as sent, so they must not be compressed.
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={offset}-"} if offset else {})
        with self._get(self._file_url(source, file), headers) as response:
            yield response

    @contextmanager
    def _get(self, url: httpx.URL | str, headers: dict[str, str]) -> Iterator[httpx.Response]:
        if self._token:
            signed = headers | {"Authorization": f"Bearer {self._token.secret}"}
            with self._client.stream("GET", url, headers=signed) as response:
                if response.status_code != 401 or not self._token.is_saved:
                    yield response
                    return
            self._token = None  # A login expires, and must not then stand in the way of public models.
        with self._client.stream("GET", url, headers=headers) as response:
            yield response

    def _file_url(self, source: Source, file: RemoteFile) -> str:
        return f"{self.endpoint}/{source.repo}/resolve/{source.revision}/{quote(file.path)}"

    def _list(
        self, source: Source, folder: str, reference: Reference
    ) -> tuple[dict[str, RemoteFile], list[str]]:
        url = httpx.URL(
            f"{self.endpoint}/api/models/{source.repo}/tree/{source.revision}/{folder}".rstrip("/")
        )
        files: dict[str, RemoteFile] = {}
        folders = []
        for _ in range(MAX_LISTING_PAGES):
            body, next_page = self._read(url, reference)
            for entry in self._parse(list[_Entry], body):
                name = entry.path.removeprefix(f"{folder}/")
                if entry.type == "file":
                    digests = (entry.lfs.oid, None) if entry.lfs else (None, entry.oid)
                    files[name] = RemoteFile(entry.path, entry.size, *digests)
                else:
                    folders.append(name)
            if next_page is None:
                return files, folders
            # Only the cursor is taken: a mirror's link may name a host that must not see the token.
            url = url.copy_with(query=next_page.query)
        raise ProvisioningError(
            "download_failed", f"The listing of {reference.name} is longer than {MAX_LISTING_PAGES} pages."
        )

    def _read(self, url: httpx.URL | str, reference: Reference) -> tuple[bytes, httpx.URL | None]:
        """A small answer, and the address of its next page."""
        delays, waited = iter(self._retry_delays[:_PLAN_RETRIES]), 0.0
        while True:
            try:
                return self._read_once(url, reference)
            except (httpx.TransportError, TransientError) as error:
                delay = next(delays, math.inf)
                wait = max(delay, error.wait_seconds) if isinstance(error, TransientError) else delay
                waited += wait
                if waited > _MOST_PLAN_WAIT_SECONDS or isinstance(error, httpx.UnsupportedProtocol):
                    raise self._failure(str(error) or type(error).__name__) from error
                sleep(wait)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                raise self._failure(str(error) or type(error).__name__) from error

    def _read_once(self, url: httpx.URL | str, reference: Reference) -> tuple[bytes, httpx.URL | None]:
        with self._get(url, {}) as response:
            if response.status_code in (401, 403, 404):
                is_gated = response.headers.get("X-Error-Code") == "GatedRepo"
                advice = "" if is_gated else " Check the repository, folder and revision."
                message = f"{reference.name} cannot be read: {describe(response)}.{advice}"
                raise ProvisioningError("model_not_found", message)
            if not response.is_success:
                raise_if_transient(response)
                raise self._failure(describe(response))
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_CONFIG_BYTES:
                    raise self._failure(f"its answer is over {MAX_CONFIG_BYTES} bytes")
            link = response.links.get("next")
            return bytes(body), httpx.URL(link["url"]) if link else None

    def _parse(self, shape: type[_Parsed], body: bytes) -> _Parsed:
        try:
            return TypeAdapter(shape).validate_json(body)
        except ValidationError as error:
            raise self._failure("its answer is not what a model hub sends") from error

    def _license(self, source: Source, card: _Card) -> License:
        declared = [card.license] if isinstance(card.license, str) else card.license or []
        names = [card.license_name or name if name == "other" else name for name in declared]
        # The name is a stranger's text, and is shown in terminals. SPDX allows only these characters.
        names = [re.sub(r"[^A-Za-z0-9.]+", "-", name[:80]) for name in names]
        spellings = {spdx.lower(): spdx for spdx in _SPDX_IDS}
        ids = [spellings.get(name.lower(), f"LicenseRef-{name}") for name in names if name != "unknown"]
        model_card = f"{self.endpoint}/{source.repo}/blob/{source.revision}/README.md"
        return License(" AND ".join(ids), model_card) if ids else License(url=model_card)

    def _failure(self, reason: str) -> ProvisioningError:
        return ProvisioningError(
            "download_failed",
            f"Could not read from the hub at {httpx.URL(self.endpoint).host}: {reason}. "
            "Check the connection and HF_ENDPOINT, then try again.",
        )


@contextmanager
def connect(endpoint: str, given_token: str | None, retry_delays: Sequence[float]) -> Iterator[Hub]:
    """httpx drops the token when a redirect leaves the origin, and honours the proxy variables."""
    try:
        HttpUrl(endpoint)
    except ValidationError:
        raise _bad_variable("HF_ENDPOINT", "it is not a URL such as https://mirror.example") from None
    token = find_token(given_token)
    if token and not (token.secret.isascii() and token.secret.isprintable()):
        raise _bad_variable(token.origin, "it is not one line of ASCII")
    try:
        client = httpx.Client(headers={"User-Agent": "rushlight"}, follow_redirects=True, timeout=_TIMEOUT)
    except OSError as error:
        raise _bad_variable("SSL_CERT_FILE or SSL_CERT_DIR", error) from error
    except (ValueError, ImportError, httpx.InvalidURL) as error:
        raise _bad_variable("HTTPS_PROXY, HTTP_PROXY, ALL_PROXY or NO_PROXY", error) from error
    with client:
        yield Hub(client, endpoint.rstrip("/"), token, retry_delays)


def _bad_variable(names: str, problem: object) -> ProvisioningError:
    return ProvisioningError(
        "download_failed", f"{names} cannot be used: {str(problem).rstrip('.')}. Correct it, or unset it."
    )
