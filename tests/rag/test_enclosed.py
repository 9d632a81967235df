"""Documents that a request encloses are cited as a store's are."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from rushlight.chat.backends.enclosed import EnclosingBackend
from rushlight.chat.events import Finish, TextDelta
from rushlight.chat.turn import Message, Turn
from rushlight_rag import Passage


@asynccontextmanager
async def in_other_words(turn):
    async def events():
        yield TextDelta("The payment is 980 euros.")
        yield Finish("stop", None, None)

    yield events()


@pytest.mark.parametrize(("logit", "is_cited"), [(-8.0, False), (3.0, True)])
def test_the_cross_encoder_tells_whether_a_line_is_on_the_same_thing(logit, is_cited):
    backend = EnclosingBackend(
        SimpleNamespace(open=in_other_words), lambda: lambda query, text: logit, lambda query, text: []
    )
    turn = Turn(
        "any", (Message("user", "What is the payment?"),), enclosed=(Passage("The rent is 980 euros."),)
    )

    async def finish():
        async with backend.open(turn) as events:
            return [event async for event in events][-1]

    assert bool(asyncio.run(finish()).citations) == is_cited
