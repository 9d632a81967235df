"""What the gate tells those whom it turns away, and those who wait for a load."""

import asyncio
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest

from rushlight.engine.gate import Gate
from rushlight.errors import RushlightError


async def pass_through(gate):
    async with gate.enter():
        pass


@pytest.mark.parametrize(
    ("past_turns", "running", "expected"),
    [([], 0, 1), ([], 2, 8), ([2, 4], 1, 11), ([0.1], 20, 21), ([100], 0, 60)],
)
def test_a_refusal_says_when_the_line_will_have_cleared(monkeypatch, past_turns, running, expected):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr("rushlight.engine.gate.time", clock)

    async def scenario():
        gate = Gate(queue_size=3, timeout_seconds=1000)
        for seconds in past_turns:
            async with gate.enter():
                with gate.loading():
                    clock.now += 30
                clock.now += seconds
        async with asyncio.TaskGroup() as line, gate.enter():
            for _ in range(3):
                line.create_task(pass_through(gate))
            await asyncio.sleep(0)
            clock.now += running
            with pytest.raises(RushlightError) as refusal:
                await pass_through(gate)
        return refusal.value.details["retry_after_seconds"]

    assert asyncio.run(scenario()) == expected


def test_no_turn_times_out_while_a_model_loads():
    async def scenario():
        gate = Gate(queue_size=1, timeout_seconds=0.01)
        async with AsyncExitStack() as ahead:
            await ahead.enter_async_context(gate.enter())
            ahead.enter_context(gate.loading())
            waiting = asyncio.create_task(pass_through(gate))
            await asyncio.sleep(0.1)
            assert not waiting.done()
        await waiting

    asyncio.run(scenario())
