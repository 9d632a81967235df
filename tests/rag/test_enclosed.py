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


def is_cited(*said, logit=3.0, found=()):
    inner = SimpleNamespace(open=in_other_words)
    backend = EnclosingBackend(inner, lambda: lambda query, text: logit, lambda query, text: found)
    messages = tuple(Message(["user", "assistant"][at % 2], text) for at, text in enumerate(said))

    async def finish():
        async with backend.open(
            Turn("any", messages, enclosed=(Passage("The rent is 980 euros."),))
        ) as events:
            return [event async for event in events][-1]

    return bool(asyncio.run(finish()).citations)


def test_the_cross_encoder_tells_whether_a_line_is_on_the_same_thing():
    assert [is_cited("What is the payment?", logit=logit) for logit in (-8.0, 3.0)] == [False, True]


@pytest.mark.parametrize(
    ("said", "is_doubted"),
    [
        (["What is the payment?"], True),
        (["What does this document say?"], False),
        (["Is there a payment?", "Yes.", "And what is it?"], False),
    ],
)
def test_the_extractor_judges_neither_a_summary_nor_a_follow_up(said, is_doubted):
    assert is_cited(*said, found=[("rent", 1.0)]) != is_doubted
