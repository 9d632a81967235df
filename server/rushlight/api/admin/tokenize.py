"""POST /v1/tokenize: the tokens of a text, or of the whole prompt that messages would make."""

import asyncio

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import AliasChoices, Field, ValidationError

from rushlight.api.common.fields import invalid
from rushlight.api.http.body import Wire, json_router
from rushlight.api.http.dialect import Caller
from rushlight.api.http.errors import invalid_request
from rushlight.api.openai.chat.request import ChatMessage, ChatRequest
from rushlight.chat.models import ChatModels
from rushlight.chat.prompt import whole_prompt
from rushlight.chat.refusals import in_own_words
from rushlight.settings import Settings


class TokenizeRequest(Wire):
    """With `messages`, the chat options that shape a prompt count too, such as `tools`."""

    model: str
    input: str | None = Field(None, validation_alias=AliasChoices("input", "prompt", "text", "content"))
    messages: list[ChatMessage] | None = None


def tokenize_router(models: ChatModels, settings: Settings) -> APIRouter:
    router = json_router()

    @router.post("/tokenize")
    async def tokenize(body: TokenizeRequest, request: Request) -> Response:
        if (body.input is None) == (body.messages is None):
            raise invalid("input", "give either input or messages")
        caller = await Caller.of(request, settings, body.model)
        model = await models.open(caller.model)

        def answer() -> Response:
            if body.input is None:
                chat = _as_chat(body)
                turn = chat.to_turn(caller)
                with in_own_words(chat.field_name):
                    tokens = whole_prompt(turn, model, settings)
            else:
                tokens = model.vocabulary.encode(model.vocabulary.as_text(body.input))
            return JSONResponse(
                {"object": "tokens", "model": body.model, "count": len(tokens), "tokens": tokens}
            )

        return await asyncio.to_thread(answer)

    return router


def _as_chat(body: TokenizeRequest) -> ChatRequest:
    try:
        return ChatRequest.model_validate(
            {**(body.model_extra or {}), "model": body.model, "messages": body.messages}
        )
    except ValidationError as error:
        raise invalid_request(error.errors()) from None
