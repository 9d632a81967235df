"""The server's end of the worker process: starts it, talks to it, and notices when it dies or hangs."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Protocol, Self

from rushlight.engine.messages import (
    MAX_UNREAD_UPDATES,
    CacheUse,
    Cancel,
    Command,
    DropCache,
    Ended,
    Failed,
    Generate,
    KeepOthers,
    Load,
    Loaded,
    Pace,
    Read,
    Reply,
    Update,
)
from rushlight.errors import RushlightError
from rushlight_child import frame, read_message_async, start_async

_READ_BATCH = MAX_UNREAD_UPDATES // 2
_DIED = (
    "The worker process ended unexpectedly, perhaps killed for lack of memory. "
    "Try again: the model is loaded afresh."
)


class Worker(Protocol):
    cache_use: CacheUse
    most_others_room_tokens: int  # the largest that `cache_use` has had

    @property
    def pid(self) -> int: ...

    def generate(self, request: Generate) -> AsyncGenerator[Update, None]:
        """`Ended` comes last. Closing the generator cancels the request."""

    def interrupt(self, reason: str) -> None:
        """Ends the running request, if there is one, with `Ended(reason)`."""

    def send(self, command: Pace | DropCache | KeepOthers) -> None: ...

    async def close(self) -> None: ...


# The callback runs if the worker dies by itself.
Launcher = Callable[[Load, Callable[[], None]], Awaitable[Worker]]


class WorkerProcess:
    def __init__(self, process: asyncio.subprocess.Process, step_timeout_seconds: float) -> None:
        assert process.stdin and process.stdout  # noqa: PT018
        self._process = process
        self._commands = process.stdin
        self._step_timeout_seconds = step_timeout_seconds
        self._on_death: Callable[[], None] | None = None
        self._replies: asyncio.Queue[Reply] = asyncio.Queue()
        self.cache_use = CacheUse()
        self.most_others_room_tokens = 0
        self._running = False
        self._cancelled_requests = 0  # whose remaining replies are still to come, and to be dropped
        self._watchdog: asyncio.TimerHandle | None = None
        self._cause_of_death = _DIED
        self._listener = asyncio.create_task(self._listen(process.stdout))

    @classmethod
    async def launch(cls, load: Load, on_death: Callable[[], None], *, step_timeout_seconds: float) -> Self:
        # The sampler needs no second thread pool.
        process = await start_async("rushlight.engine.worker", {"OPENBLAS_NUM_THREADS": "1"})
        worker = cls(process, step_timeout_seconds)
        try:
            worker.send(load)
            if isinstance(reply := await worker._replies.get(), Failed):
                raise RushlightError(reply.code, reply.message)
        except BaseException:
            await worker.close()
            raise
        worker._on_death = on_death
        return worker

    @property
    def pid(self) -> int:
        return self._process.pid

    async def generate(self, request: Generate) -> AsyncGenerator[Update, None]:
        if self._listener.done():
            raise RushlightError("engine_failed", _DIED)
        self._replies = asyncio.Queue()
        self._running = True
        self.send(request)
        consumed = 0
        try:
            while not isinstance(update := await self._next_update(), Ended):
                yield update
                consumed += 1
                if consumed % _READ_BATCH == 0:
                    self.send(Read(_READ_BATCH))
            yield update
        finally:
            self.interrupt("cancelled")

    def interrupt(self, reason: str) -> None:
        if self._running:
            self._running = False
            self._cancelled_requests += 1
            self.send(Cancel())
            self._expect_reply()
            self._replies.put_nowait(Ended(reason))

    def send(self, command: Command) -> None:
        if not self._commands.is_closing():
            self._commands.write(frame(command))

    async def close(self) -> None:
        self._on_death = None
        self._kill()
        await asyncio.shield(self._listener)

    async def _next_update(self) -> Update:
        if self._replies.empty():
            self._expect_reply()
        reply = await self._replies.get()
        if isinstance(reply, Failed):
            raise RushlightError(reply.code, reply.message, param=reply.param)
        assert not isinstance(reply, Loaded | CacheUse)
        return reply

    async def _listen(self, pipe: asyncio.StreamReader) -> None:
        with contextlib.suppress(EOFError):
            while True:
                self._deliver(await read_message_async(pipe))
        if self._on_death:
            self._on_death()
        self._commands.close()
        await self._process.wait()
        self._running = False
        self._stop_watchdog()
        self._replies.put_nowait(Failed("engine_failed", self._cause_of_death))

    def _deliver(self, reply: Reply) -> None:
        if isinstance(reply, CacheUse):
            self.cache_use = reply
            self.most_others_room_tokens = max(self.most_others_room_tokens, reply.others_room_tokens)
            return
        is_last = isinstance(reply, Ended | Failed)
        self._stop_watchdog()
        if self._cancelled_requests:
            self._cancelled_requests -= is_last
            if self._cancelled_requests or self._running:
                self._expect_reply()
            return
        if is_last:
            self._running = False
        self._replies.put_nowait(reply)

    def _expect_reply(self) -> None:
        """The time runs on when a turn is abandoned, or impatient clients would hide a hung worker."""
        if not self._watchdog:
            self._watchdog = asyncio.get_running_loop().call_later(self._step_timeout_seconds, self._give_up)

    def _stop_watchdog(self) -> None:
        if self._watchdog:
            self._watchdog.cancel()
            self._watchdog = None

    def _give_up(self) -> None:
        self._cause_of_death = (
            f"The model made no progress for {self._step_timeout_seconds:g} s and was stopped. "
            "Try again; on a slow machine, raise engine.step_timeout_seconds."
        )
        self._kill()

    def _kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self._process.kill()
