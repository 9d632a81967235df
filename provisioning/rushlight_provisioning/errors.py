"""The one error that provisioning raises."""

from collections.abc import Mapping
from typing import Any, Literal

ErrorCode = Literal[
    "invalid_request",
    "consent_required",
    "download_not_permitted",
    "model_not_found",
    "not_found",
    "model_not_provisioned",
    "busy",
    "engine_failed",
    "download_failed",
    "checksum_mismatch",
    "unsupported_runtime",
    "insufficient_disk",
]


class ProvisioningError(Exception):
    """A refusal or a failure: a stable code, a sentence that says what to do, and the figures."""

    def __init__(self, code: ErrorCode, message: str, details: Mapping[str, Any] | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = dict(details or {})


class ProvisioningCancelledError(Exception):
    """The caller's `cancel` event was set. What was downloaded is kept for the next attempt."""
