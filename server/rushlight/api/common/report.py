"""What every API says of a reply in the same words: the `rushlight` object, and logprobs."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from rushlight.api.common.sources import describe_source
from rushlight.chat.events import Finish, Searched, TokenLogprob


def rushlight_object(finish: Finish, searched: Searched | None, ignored: Sequence[str]) -> dict[str, Any]:
    report = asdict(finish.report) | {"ignored": list(ignored)}
    if searched:
        report |= {
            "grounded": searched.grounded,
            "files_pending": searched.files_pending,
            "sources": [describe_source(source) for source in searched.sources],
            "unsupported": [asdict(span) for span in finish.unsupported],
        }
        if searched.failure:
            report["retrieval_error"] = searched.failure
    return report


def logprob_entry(token: TokenLogprob) -> dict[str, Any]:
    def described(token: TokenLogprob) -> dict[str, Any]:
        return {"token": token.text, "logprob": token.logprob, "bytes": list(token.utf8)}

    return described(token) | {"top_logprobs": [described(other) for other in token.top]}
