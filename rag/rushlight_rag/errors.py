"""What search and grounding raise."""


class RagError(Exception):
    """The base of this package's search and grounding errors."""


class InvalidFilterError(RagError):
    """An attribute filter is malformed or past a limit."""


class InputTooLongError(RagError):
    """A text is longer than its limit. Nothing is ever cut to make it fit."""

    def __init__(self, what: str, given: int, limit: int, unit: str) -> None:
        super().__init__(f"{what} has {given} {unit}, and the limit is {limit}. Shorten or split it.")
        self.given = given
        self.limit = limit


class StoreError(RagError):
    """A store is down, locked or damaged."""


class IncompatibleStoreError(StoreError):
    """A store is missing, has a newer format or another embedder, or does not fit its mapping."""


class ReadOnlyStoreError(StoreError):
    """A write was asked of an attached collection."""
