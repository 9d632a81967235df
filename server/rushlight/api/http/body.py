"""Reads JSON bodies within the limits on size and nesting, and is the base of every request type."""

import asyncio
import codecs
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, ClassVar

from fastapi import APIRouter, Request, Response, params
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler, ValidationError, model_validator
from pydantic_core import CoreSchema, from_json

from rushlight.chat.checks import check_count
from rushlight.errors import RushlightError
from rushlight.settings import LimitSettings


class MalformedJsonError(RushlightError):
    def __init__(self, problem: ValueError) -> None:
        hint = " A lone surrogate is not text." if "hex escape" in str(problem) else ""
        super().__init__("invalid_request", f"The body is not valid JSON: {problem}.{hint}")


def _fail_fast(node: Any) -> None:
    if isinstance(node, dict):
        if node.get("type") in ("list", "dict"):
            node["fail_fast"] = True
        node = [child for key, child in node.items() if key != "default"]
    if isinstance(node, list | tuple):
        for child in node:
            _fail_fast(child)


class Strict(BaseModel):
    """Coerces no type, and stops at a list's first bad item or an object's first forbidden key.

    pydantic would describe every one, at a kilobyte each, and a body within the limit can hold millions.
    """

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)
    # A body's lists that are counted before their items are read, each with its limit's name.
    counted: ClassVar[Mapping[str, str]] = {"messages": "messages", "tools": "tools"}

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        schema = handler(source)
        _fail_fast(schema)
        return schema

    @model_validator(mode="before")
    @classmethod
    def _keep_one_forbidden_key(cls, value: Any) -> Any:
        if cls.model_config["extra"] != "forbid" or not isinstance(value, dict):
            return value
        known = cls.model_fields
        first = next((key for key in value if key not in known), None)
        return {key: item for key, item in value.items() if key in known or key == first}


class Wire(Strict):
    """A request body, or part of one. A null is the same as leaving a key out."""

    model_config = ConfigDict(extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, value: Any) -> Any:
        return {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else value

    @property
    def ignored(self) -> list[str]:
        return sorted(self.model_extra or ())


def json_router() -> APIRouter:
    """A router whose JSON bodies obey `app.state.limits`."""
    return APIRouter(route_class=_JsonRoute)


class _JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.body_field is None or isinstance(self.body_field.field_info, params.Form):
            return handle
        kind = self.body_field.field_info.annotation

        async def read_and_handle(request: Request) -> Response:
            limits: LimitSettings = request.app.state.limits
            body = await _read(request, limits.json_bytes)
            value = await asyncio.to_thread(_parse, body, limits.json_nesting) if body else None
            if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, Strict):
                value = await asyncio.to_thread(_validate, value, kind, limits)
            return await handle(_ParsedRequest(request, body, value))

        return read_and_handle


class _ParsedRequest(Request):
    def __init__(self, request: Request, body: bytes, value: Any) -> None:
        # `curl -d` calls its JSON a form, and its users should not have to care.
        headers = [(name, text) for name, text in request.scope["headers"] if name != b"content-type"]
        request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
        super().__init__(request.scope, request.receive)
        self._read_body = body
        self._value = value

    async def body(self) -> bytes:
        return self._read_body

    async def json(self) -> Any:
        return self._value


async def _read(request: Request, max_bytes: int) -> bytes:
    too_large = RushlightError(
        "request_too_large",
        f"The body is over {max_bytes} bytes. Send less, or raise limits.json_bytes.",
        details={"limit_bytes": max_bytes},
    )
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise too_large
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > max_bytes:
            raise too_large
    return bytes(body)


def _parse(body: bytes, max_nesting: int) -> Any:
    try:
        value = from_json(body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise _too_deep(max_nesting) from None
        raise MalformedJsonError(error) from None
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(max_nesting):
        children = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        level = [child for child in children if isinstance(child, dict | list)]
    if level:
        raise _too_deep(max_nesting)
    return value


def _validate(value: dict[str, Any], kind: type[Strict], limits: LimitSettings) -> Strict:
    """FastAPI would do this on the event loop, where a large body holds up every other client."""
    for key, setting in kind.counted.items():
        if isinstance(items := value.get(key), list):
            check_count(key, len(items), getattr(limits, setting), setting)
    if "tools" in kind.counted:
        check_count("tools", _tools_within([value, *_listed(value, "input")]), limits.tools, "tools")
    try:
        return kind.model_validate(value, from_attributes=True)
    except ValidationError as error:
        problems = [problem | {"loc": ("body", *problem["loc"])} for problem in error.errors()]
        raise RequestValidationError(problems) from None


def _tools_within(holders: list[Any]) -> int:
    """A namespace holds tools, and so may an item of the input."""
    return sum(_tools_within([tool]) or 1 for holder in holders for tool in _listed(holder, "tools"))


def _listed(holder: Any, key: str) -> list[Any]:
    items = holder.get(key) if isinstance(holder, dict) else None
    return items if isinstance(items, list) else []


def _too_deep(max_nesting: int) -> RushlightError:
    return RushlightError(
        "request_too_large",
        f"The body nests more than {max_nesting} levels deep. Flatten it, or raise limits.json_nesting.",
        details={"limit_nesting": max_nesting},
    )
