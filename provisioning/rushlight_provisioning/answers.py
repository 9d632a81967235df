"""What a hub's failed answer means: why it refused, and whether and when to ask again."""

import re

import httpx

_MOST_RETRY_AFTER_SECONDS = 60
_MOST_RESET_SECONDS = 300  # The hub counts requests in windows of five minutes.
_MOST_MESSAGE_CHARACTERS = 400
# Every answer has this header, so it is the cause only when no requests remain.
_USED_UP = re.compile(r";\s*r\s*=\s*0\s*;\s*t\s*=\s*(\d{1,9})")


class TransientError(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, reason: str, wait_seconds: float = 0) -> None:
        super().__init__(reason)
        self.wait_seconds = wait_seconds


def raise_if_transient(response: httpx.Response) -> None:
    status, headers = response.status_code, response.headers
    if status not in (408, 429) and status < 500:
        return
    if status == 429 and (used_up := _USED_UP.search(headers.get("RateLimit", ""))):
        reset = int(used_up[1])
        reason = f"{describe(response)}; its rate limit resets in {reset} s"
        raise TransientError(reason, min(reset, _MOST_RESET_SECONDS) + 1)  # The hub rounds down.
    asked = headers.get("Retry-After", "")
    seconds = min(float(asked), _MOST_RETRY_AFTER_SECONDS) if asked.isdecimal() else 0
    raise TransientError(describe(response), seconds)


def describe(response: httpx.Response) -> str:
    """The status, the hub's own words for it, and what to do about a lack of access."""
    status, has_token = response.status_code, "Authorization" in response.request.headers
    # The words are a stranger's, and are shown in terminals.
    said = "".join(filter(str.isprintable, response.headers.get("X-Error-Message", "")))
    words = f"the hub answered {status}"
    if said:
        words += f' ("{said[:_MOST_MESSAGE_CHARACTERS]}")'
    if response.headers.get("X-Error-Code") == "GatedRepo":
        login = "as the token's user" if has_token else "then set HF_TOKEN or run `hf auth login`"
        return f"{words}; the model is gated, so accept its licence on its page, {login}"
    if status in (401, 403) and has_token:
        return f"{words}; the token from HF_TOKEN or `hf auth login` has expired, or does not give access"
    if status in (401, 403):
        return f"{words}; a private or gated model needs HF_TOKEN, or `hf auth login`"
    return words
