"""A refusal names the field of the `Turn` that caused it. Each API then says it in its own words."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from rushlight.errors import RushlightError

FieldNames = Callable[[str], str]
"""From a path into a `Turn`, such as `tools[0].parameters`, to what the caller's API calls that field."""


class TurnError(RushlightError):
    """For a message that mentions fields: `wording` is handed the function that names them."""

    def __init__(
        self,
        code: str,
        field: str,
        wording: Callable[[FieldNames], str],
        details: Mapping[str, object] | None = None,
    ) -> None:
        super().__init__(code, wording(lambda path: path), param=field, details=details)
        self.wording = wording


def invalid_field(field: str, problem: str, details: Mapping[str, object] | None = None) -> TurnError:
    return TurnError("invalid_request", field, lambda name: f"{name(field)}: {problem}.", details)


@contextmanager
def in_own_words(name: FieldNames) -> Iterator[None]:
    try:
        yield
    except RushlightError as error:
        if error.param is None:
            raise
        message = error.wording(name) if isinstance(error, TurnError) else error.message
        raise RushlightError(error.code, message, param=name(error.param), details=error.details) from error
