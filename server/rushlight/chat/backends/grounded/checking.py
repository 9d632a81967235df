"""Puts each choice's text through its checks, and its citations on its `Finish`."""

import asyncio
from collections.abc import AsyncIterator, Callable
from dataclasses import replace

from rushlight.chat.events import Event, Finish, TextDelta
from rushlight_rag import Citations
from rushlight_rag.ground.answer.delivery import Delivery


async def checked(
    events: AsyncIterator[Event], new_delivery: Callable[[], Delivery], count: Callable[[Citations], None]
) -> AsyncIterator[Event]:
    delivery = new_delivery()
    async for event in events:
        if isinstance(event, TextDelta):
            feed, piece = delivery.feed, event.text
            text = await asyncio.to_thread(feed, piece) if delivery.may_take_long(piece) else feed(piece)
            if text or event.logprobs or not piece:
                yield replace(event, text=text)
        elif isinstance(event, Finish):
            is_cut_short, calls_tools = event.reason == "length", event.reason == "tool_calls"
            if rest := await asyncio.to_thread(
                delivery.finish, is_cut_short=is_cut_short, calls_tools=calls_tools
            ):
                yield TextDelta(rest)
            found, delivery = delivery.citations, new_delivery()
            count(found)
            yield replace(event, citations=found.attached, unsupported=found.unsupported)
        else:
            yield event
