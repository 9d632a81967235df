"""What the library, search and grounding raise."""

from collections.abc import Mapping


class RagError(Exception):
    """`code` names the kind of failure; `message` says what happened and what to do."""

    def __init__(
        self,
        code: str,
        message: str,
        *,
        param: str | None = None,
        details: Mapping[str, object] | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.param = param
        self.details = dict(details or {})


class InvalidFilterError(RagError):
    """An attribute filter is malformed or past a limit."""

    def __init__(self, message: str) -> None:
        super().__init__("invalid_request", message)


class InputTooLongError(RagError):
    """A text is longer than its limit. Nothing is ever cut to make it fit."""

    def __init__(self, what: str, given: int, limit: int, unit: str) -> None:
        message = f"{what} has {given} {unit}, and the limit is {limit}. Shorten or split it."
        super().__init__("invalid_request", message)
        self.given = given
        self.limit = limit


class StoreError(RagError):
    """A store is down, locked or damaged."""

    def __init__(self, message: str = "The store failed.") -> None:
        super().__init__("retrieval_failed", message)


class IncompatibleStoreError(StoreError):
    """A store is missing, has a newer format or another embedder, or does not fit its mapping."""


class DamagedStoreError(StoreError):
    """A store's file is corrupt. Deleting it and putting its files again is the remedy."""


class UnavailableStoreError(StoreError):
    """A store is down, overloaded or locked for now. The same call may succeed later."""


class ReadOnlyStoreError(StoreError):
    """A write was asked of an attached collection."""


def disk_full(place: object) -> RagError:
    return RagError("insufficient_disk", f"The disk that holds {place} is full. Free some space.")
