"""The worker process: takes the server's commands, runs the decoder, and replies."""

import time
from collections.abc import Callable
from queue import Empty, SimpleQueue

from rushlight.device.allocator import return_freed_memory
from rushlight.engine.decode import Decoder
from rushlight.engine.messages import (
    MAX_UNREAD_UPDATES,
    Cancel,
    Command,
    Decoded,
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
    Started,
)
from rushlight.engine.prefix_cache import PrefixCache
from rushlight.errors import RushlightError
from rushlight_child import Parent


class _Worker:
    def __init__(self, server: Parent) -> None:
        self._commands: SimpleQueue[Command] = server.messages
        self._send: Callable[[Reply], None] = server.send
        self._tokens_per_second: float | None = None
        self._unread = 0

    def run(self) -> None:
        load = self._commands.get()
        assert isinstance(load, Load)
        try:
            from rushlight.engine.genai import open_forward

            decoder = Decoder(open_forward(load), load)
        except Exception as error:
            self._send(_failure(error, "The model could not be loaded"))
            return
        self._send(Loaded())
        while True:
            match command := self._commands.get():
                case Generate():
                    last = self._generate(decoder, command)
                    self._send(decoder.cache.use())
                    self._send(last)
                case DropCache() | KeepOthers():
                    self._free(decoder.cache, command)
                case Pace():
                    self._tokens_per_second = command.tokens_per_second

    def _free(self, cache: PrefixCache, command: DropCache | KeepOthers) -> None:
        if isinstance(command, DropCache):
            cache.drop()
        else:
            cache.keep_others(allowed=command.allowed)
        return_freed_memory()
        self._send(cache.use())

    def _generate(self, decoder: Decoder, request: Generate) -> Ended | Failed:
        """Every request gets exactly one last reply, which is how the server tells requests apart."""
        self._unread = 0
        released_at = time.monotonic()
        try:
            for update in decoder.generate(request):
                if isinstance(update, Ended):
                    return update
                if isinstance(update, Started):  # before the turn takes any memory
                    self._send(decoder.cache.use())
                self._send(update)
                self._unread += 1
                tokens = len(update.tokens) if isinstance(update, Decoded) else 0
                if not self._may_go_on(decoder.cache, released_at, tokens):
                    break
                released_at = time.monotonic()
        except Exception as error:
            if not isinstance(error, RushlightError):
                decoder.cache.drop()  # After a native error, the Generator's position cannot be trusted.
            return _failure(error, "The model failed")
        return Ended("cancelled")

    def _may_go_on(self, cache: PrefixCache, step_started_at: float, tokens: int) -> bool:
        """Handles waiting commands, and waits for a slow reader or for the pace. False means cancelled."""
        while True:
            step_seconds = tokens / self._tokens_per_second if self._tokens_per_second else 0
            rest = max(0, step_started_at + step_seconds - time.monotonic())
            try:
                command = self._commands.get(timeout=None if self._unread >= MAX_UNREAD_UPDATES else rest)
            except Empty:
                return True
            match command:
                case Cancel():
                    return False
                case KeepOthers():
                    self._free(cache, command)
                case Read():
                    self._unread -= command.updates
                case Pace():
                    self._tokens_per_second = command.tokens_per_second


def _failure(error: Exception, what: str) -> Failed:
    if isinstance(error, RushlightError):
        return Failed(error.code, error.message, error.param)
    code = "unsupported_runtime" if isinstance(error, ImportError) else "engine_failed"
    return Failed(code, f"{what}: {error}. `rushlight doctor` reports on this installation.")


if __name__ == "__main__":
    _Worker(Parent()).run()
