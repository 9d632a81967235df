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
    Load,
    Loaded,
    Pace,
    Read,
    Reply,
)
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
                    self._send(self._generate(decoder, command))
                case DropCache():
                    decoder.cache.drop()
                    return_freed_memory()
                case Pace():
                    self._tokens_per_second = command.tokens_per_second

    def _generate(self, decoder: Decoder, request: Generate) -> Ended | Failed:
        """Every request gets exactly one last reply, which is how the server tells requests apart."""
        self._unread = 0
        released_at = time.monotonic()
        try:
            for update in decoder.generate(request):
                if isinstance(update, Ended):
                    return update
                self._send(update)
                self._unread += 1
                if not self._may_go_on(released_at, len(update.tokens) if isinstance(update, Decoded) else 0):
                    break
                released_at = time.monotonic()
        except Exception as error:
            decoder.cache.drop()  # After a native error, the Generator's position cannot be trusted.
            return _failure(error, "The model failed")
        return Ended("cancelled")

    def _may_go_on(self, step_started_at: float, tokens: int) -> bool:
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
