"""A failure as Anthropic tells it."""

import re

from rushlight.api.common.fields import Json
from rushlight.api.http.errors import STATUS_OF, ErrorShape, as_rushlight_error
from rushlight.chat.backends.observed.backend import REQUEST_ID

_STATUSES = {"model_not_provisioned": 404}
_TYPE_OF = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    503: "overloaded_error",
}


def error_event(error: Exception) -> Json:
    known = as_rushlight_error(error)
    status = _STATUSES.get(known.code, STATUS_OF[known.code])
    kind = _TYPE_OF.get(status, "api_error" if status >= 500 else "invalid_request_error")
    failure = {"type": kind, "message": known.message, "code": known.code, "param": known.param}
    details = {"details": known.details} if known.details else {}
    return {"type": "error", "error": failure | details, "request_id": REQUEST_ID.get(None)}


ANTHROPIC_ERRORS = ErrorShape(re.compile(r"/v1(/rag/[^/]+(/v1)?)?/messages(/.*)?"), error_event, _STATUSES)
