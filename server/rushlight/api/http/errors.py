"""The one table from error to HTTP status, and the handlers that give a failure its API's shape."""

import logging
import re
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rushlight.errors import RushlightError
from rushlight_provisioning import ProvisioningError
from rushlight_rag.errors import RagError

logger = logging.getLogger(__name__)

STATUS_OF: Mapping[str, int] = {
    "invalid_request": 400,
    "unsupported_option": 400,
    "unsupported_content": 400,
    "invalid_schema": 400,
    "template_unsupported": 400,
    "context_length_exceeded": 400,
    "invalid_api_key": 401,
    "consent_required": 403,
    "download_not_permitted": 403,
    "forbidden_host": 403,
    "forbidden_origin": 403,
    "forbidden_user": 403,
    "unknown_user": 403,
    "model_not_found": 404,
    "not_found": 404,
    "method_not_allowed": 405,
    "request_too_large": 413,
    "model_not_provisioned": 428,
    "busy": 429,
    "engine_failed": 500,
    "internal_error": 500,
    "storage_failed": 500,
    "download_failed": 502,
    "checksum_mismatch": 502,
    "retrieval_failed": 502,
    "upstream_failed": 502,
    "insufficient_memory": 503,
    "device_too_small": 503,
    "queue_timeout": 503,
    "load_timeout": 503,
    "too_hot": 503,
    "low_power": 503,
    "sleeping": 503,
    "memory_pressure": 503,
    "unsupported_runtime": 503,
    "not_ready": 503,
    "shutting_down": 503,
    "insufficient_disk": 507,
}
_WORTH_A_RETRY = {
    "busy",
    "engine_failed",
    "download_failed",
    "retrieval_failed",
    "upstream_failed",
    "queue_timeout",
    "not_ready",
    "shutting_down",
}
_TYPE_OF = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
# pydantic puts the type of a union's branch into a location: `str`, `list[Part]`, `NamedChoice`.
_BRANCH_NAME = re.compile(r"^(constrained-)?(str|int|float|bool)$|^_?[A-Z]|\[")


@dataclass(frozen=True)
class ErrorShape:
    """How an API other than OpenAI's tells of a failure at its paths."""

    paths: re.Pattern[str]
    body: Callable[[RushlightError], dict[str, Any]]
    statuses: Mapping[str, int] = field(default_factory=dict)  # by code, where its clients expect another


def route_path(scope: Scope) -> str:
    """Without the prefix at which another app has mounted this one."""
    path: str = scope["path"]
    return path.removeprefix(scope.get("root_path", ""))


def as_rushlight_error(error: Exception) -> RushlightError:
    match error:
        case RushlightError():
            return error
        case RagError():
            return RushlightError(error.code, error.message, param=error.param, details=error.details)
        case ProvisioningError():
            param = "model" if error.code.startswith("model_") else None
            return RushlightError(error.code, error.message, param=param, details=error.details)
        case RequestValidationError():
            # FastAPI begins each location with the part of the request: the body, the query or the path.
            return invalid_request([problem | {"loc": problem["loc"][1:]} for problem in error.errors()])
        case HTTPException(status_code=404):
            return RushlightError(
                "not_found",
                "There is no such route. A client's base URL ends in /v1; /openapi.json lists the routes.",
            )
        case HTTPException(status_code=405):
            return RushlightError(
                "method_not_allowed",
                "This route does not take that HTTP method. /openapi.json lists those it takes.",
            )
        case HTTPException():
            return RushlightError("invalid_request", error.detail)
        case _:
            # An exception's own message may quote the user's text, so only its type and place are logged.
            place = "".join(traceback.format_tb(error.__traceback__))
            logger.error("Unexpected %s\n%s", type(error).__name__, place)
            return RushlightError("internal_error", "Rushlight has a fault. The server's log shows where.")


def error_body(error: Exception) -> dict[str, Any]:
    known = as_rushlight_error(error)
    status = STATUS_OF[known.code]
    kind = _TYPE_OF.get(status, "server_error" if status >= 500 else "invalid_request_error")
    body = {"message": known.message, "type": kind, "param": known.param, "code": known.code}
    return {"error": body | ({"details": known.details} if known.details else {})}


def error_response(error: Exception, scope: Scope) -> JSONResponse:
    known, shapes = as_rushlight_error(error), scope["app"].state.error_shapes
    shape = next((shape for shape in shapes if shape.paths.fullmatch(route_path(scope))), None)
    code = known.code
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if code not in _WORTH_A_RETRY:
        headers["x-should-retry"] = "false"
    if code == "busy":
        headers["Retry-After"] = str(known.details.get("retry_after_seconds", 1))
    if shape:
        return JSONResponse(shape.body(known), shape.statuses.get(code, STATUS_OF[code]), headers)
    return JSONResponse(error_body(known), STATUS_OF[code], headers)


def invalid_request(problems: Sequence[Mapping[str, Any]]) -> RushlightError:
    """Names the first bad field of a pydantic report. Its value stays out: it may be the user's text."""
    first = problems[0]
    # Where a union failed, the branch that got furthest is the one that the caller meant.
    problem = max((p for p in problems if _steps(p)[: len(_steps(first))] == _steps(first)), key=_depth)
    param = "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in _steps(problem)).lstrip(".")
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        message = "there is no such field. Check its spelling in /openapi.json"
    elif not param and problem["type"] in ("missing", "model_attributes_type"):
        message = "it must be a JSON object"
    return RushlightError("invalid_request", f"{param or 'The body'}: {message}.", param=param or None)


def _steps(problem: Mapping[str, Any]) -> list[str | int]:
    location = problem["loc"]
    # An unknown key is the caller's own, however it is spelt.
    path, key = (location[:-1], location[-1:]) if problem["type"] == "extra_forbidden" else (location, ())
    return [*(step for step in path if isinstance(step, int) or not _BRANCH_NAME.search(step)), *key]


def _depth(problem: Mapping[str, Any]) -> int:
    return len(_steps(problem))


def install_error_handlers(app: FastAPI, shapes: Sequence[ErrorShape]) -> None:
    app.state.error_shapes = shapes

    async def answer(request: Request, error: Exception) -> Response:
        return error_response(error, request.scope)

    async def nobody_is_listening(request: Request, error: Exception) -> Response:
        return Response(status_code=499)

    for kind in (RushlightError, RagError, ProvisioningError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, answer)
    app.add_exception_handler(ClientDisconnect, nobody_is_listening)
    app.add_middleware(_LastResort)


class _LastResort:
    """Starlette's own last resort would raise the error again, and have its message logged."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = False

        async def watch(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            await self._app(scope, receive, watch)
        except Exception as error:
            if scope["type"] != "http":
                raise
            response = error_response(error, scope)
            if not started:
                await response(scope, receive, send)
