"""An upstream's refusals and failures, as our own."""

import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from rushlight.chat.backends.upstream.request import turn_field
from rushlight.errors import RushlightError

# Refusals that are about the request, and so mean the same to our own client.
_PASSED_ON = (
    "context_length_exceeded",
    "invalid_schema",
    "model_not_found",
    "template_unsupported",
    "unsupported_content",
    "unsupported_option",
)
_CODE_OF_STATUS = {400: "invalid_request", 422: "invalid_request", 429: "busy"}
# vLLM, llama.cpp and Ollama give no such code, so their refusals are told by their words.
_WORDED_REFUSALS = {
    400: ("context_length_exceeded", re.compile("maximum context length|exceed.* context.(size|length)")),
    404: ("model_not_found", re.compile("^(The model .* does not exist|model .* not found)")),
}
_LLAMA_CPP_FIGURES = {"n_prompt_tokens": "prompt_tokens", "n_ctx": "context_tokens"}
_NO_REASONING = re.compile("reasoning.effort|not support thinking")
_STATED_CONTEXT = re.compile(r"maximum context length is (\d{1,9})")


def refusal(response: httpx.Response) -> RushlightError:
    """For a response that is no success, and has been read."""
    try:
        error = error_of(response.json())
    except ValueError:
        error = {}
    said = error.get("message") or response.reason_phrase
    if (code := _refusal_code(response.status_code, error)) is None:
        return failure(f"answered {response.status_code}: {said}")
    # Clients that shorten a conversation and retry look for these words.
    lead = (
        "The prompt is too long for the upstream"
        if code == "context_length_exceeded"
        else "The upstream refused"
    )
    details = _details(error) | _patience(response.headers.get("retry-after", ""))
    return RushlightError(code, f"{lead}: {said}", param=turn_field(error.get("param")), details=details)


def blames_reasoning(error: RushlightError) -> bool:
    is_refusal = error.code in ("invalid_request", "unsupported_option")
    return is_refusal and bool(_NO_REASONING.search(error.message))


def error_of(body: Any) -> Mapping[str, Any]:
    error = body.get("error", body) if isinstance(body, dict) else body
    return error if isinstance(error, dict) else {"message": error}


@contextmanager
def as_upstream_failure() -> Iterator[None]:
    try:
        yield
    except httpx.HTTPError as error:
        raise failure(f"could not be reached, or dropped the connection ({type(error).__name__})") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise failure("sent something that is not OpenAI's format") from error


def failure(problem: str) -> RushlightError:
    advice = "Check that server, and the settings upstream.url and upstream.api_key."
    return RushlightError("upstream_failed", f"The upstream {problem.rstrip('.')}. {advice}")


def _refusal_code(status: int, error: Mapping[str, Any]) -> str | None:
    if error.get("code") in _PASSED_ON:
        return str(error["code"])
    if status in _WORDED_REFUSALS:
        code, words = _WORDED_REFUSALS[status]
        if words.search(f"{error.get('message')} {error.get('type')}"):
            return code
    return _CODE_OF_STATUS.get(status)


def _details(error: Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(error.get("details"), dict):
        return dict(error["details"])
    if stated := _STATED_CONTEXT.search(str(error.get("message"))):
        return {"context_tokens": int(stated[1])}
    return {ours: error[theirs] for theirs, ours in _LLAMA_CPP_FIGURES.items() if theirs in error}


def _patience(retry_after: str) -> dict[str, int]:
    """The header holds seconds, or a date."""
    for read in (float, lambda date: parsedate_to_datetime(date).timestamp() - time.time()):
        with suppress(ValueError, OverflowError):
            return {"retry_after_seconds": max(math.ceil(read(retry_after)), 1)}
    return {}
