"""Reads an upload's form, and stops reading as soon as it is over the limit."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import BinaryIO, Literal

from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.datastructures import FormData, UploadFile
from starlette.types import Message

from rushlight.api.common.fields import invalid
from rushlight.api.http.errors import invalid_request
from rushlight.errors import RushlightError
from rushlight_rag.library import disk_errors
from rushlight_rag.read.document import in_words

# Room for the form's other fields and boundaries, so that a file of exactly the limit passes.
_FORM_BYTES = 16 * 1024
_MOST_NAME_CHARACTERS = 1024


class _Fields(BaseModel):
    model_config = ConfigDict(extra="forbid")

    purpose: Literal["assistants", "user_data", "batch", "fine-tune", "vision", "evals"]
    anchor: Literal["created_at"] | None = Field(None, alias="expires_after[anchor]")
    seconds: int | None = Field(None, alias="expires_after[seconds]", ge=3600, le=30 * 24 * 3600)


_FORM_SCHEMA = {
    "type": "object",
    "required": ["file", "purpose"],
    "properties": {"file": {"type": "string", "format": "binary"}}
    | _Fields.model_json_schema()["properties"],
}
UPLOAD_OPENAPI = {
    "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM_SCHEMA}}}
}


@dataclass(frozen=True)
class Upload:
    name: str
    purpose: str
    content: BinaryIO
    expires_seconds: int | None


@asynccontextmanager
async def read_upload(request: Request, max_bytes: int) -> AsyncIterator[Upload]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise invalid("file", "send multipart/form-data, as `curl -F purpose=assistants -F file=@PATH` does")
    if int(request.headers.get("content-length", 0)) > max_bytes + _FORM_BYTES:
        raise too_large(max_bytes)
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > max_bytes + _FORM_BYTES:
            raise too_large(max_bytes)
        return message

    with disk_errors("the folder for temporary files"):
        form = await Request(request.scope, receive).form(max_files=1, max_fields=16)
    try:
        yield _checked(form, max_bytes)
    finally:
        await form.close()


def _checked(form: FormData, max_bytes: int) -> Upload:
    values = dict(form)
    file = values.pop("file", None)
    if not isinstance(file, UploadFile) or not file.filename:
        raise invalid("file", "send a file with its name, as `curl -F file=@PATH` does")
    if len(file.filename) > _MOST_NAME_CHARACTERS:
        raise invalid("file", f"its name may have {_MOST_NAME_CHARACTERS} characters")
    if (file.size or 0) > max_bytes:
        raise too_large(max_bytes)
    try:
        fields = _Fields.model_validate(values)
    except ValidationError as error:
        problems = [{**problem, "loc": ("body", *problem["loc"])} for problem in error.errors()]
        raise invalid_request(problems) from None
    if fields.anchor and not fields.seconds:
        raise invalid("expires_after", "give its seconds too")
    return Upload(file.filename, fields.purpose, file.file, fields.seconds)


def too_large(max_bytes: int) -> RushlightError:
    return RushlightError(
        "request_too_large",
        f"The file is over the limit of {in_words(max_bytes)}. Split it, or raise limits.upload_bytes.",
        param="file",
        details={"limit_bytes": max_bytes},
    )
