"""The one exception that the server's layers raise for a failure that a caller can act on."""

from collections.abc import Mapping


class RushlightError(Exception):
    """`code` is a row of the API's error table; `message` says what happened and what to do.

    Below the API, `param` is a field of a `Turn` or a setting, never a name from one API's wire format.
    """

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
