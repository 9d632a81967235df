"""A worker that says what it is told to, so that protocol tests need no model."""

import asyncio
import os
import threading
from collections import deque

from rushlight.chat.vocabulary import Vocabulary
from rushlight.engine.messages import CacheUse, Decoded, Ended, Started, Token


class Hold:
    """A step of a script that waits, until the test releases it or the turn ends."""

    def __init__(self):
        self.reached = threading.Event()
        self.released = threading.Event()


class Script:
    """Each `say` is one reply. Its steps are text, lists of token ids, `Hold`s and exceptions."""

    def __init__(self):
        self.reset()

    def reset(self):
        self.replies = deque()
        self.requests = []
        self.prompts = []
        self.loads = []
        self.commands = []
        self.cancelled = 0

    def say(self, *steps):
        self.replies.append(steps)

    async def launch(self, load, on_death):
        self.loads.append(load)
        return ScriptedWorker(self, Vocabulary(load.folder / "tokenizer.json"))


class ScriptedWorker:
    pid = os.getpid()
    cache_use = CacheUse()
    most_others_room_tokens = 0

    def __init__(self, script, vocabulary):
        self._script = script
        self._vocabulary = vocabulary
        self._end_reason = None

    async def generate(self, request):
        self._end_reason = None
        if not request.max_tokens:
            yield Ended("max_tokens")
            return
        self._script.requests.append(request)
        self._script.prompts.append(self._vocabulary.decode(request.prompt))
        steps = self._script.replies.popleft() if self._script.replies else ["ok"]
        try:
            yield Started(0)
            async for update in self._perform(steps, request):
                yield update
        except (GeneratorExit, asyncio.CancelledError):
            self._script.cancelled += not self._end_reason
            raise
        self._end_reason = self._end_reason or "end_token"
        yield Ended(self._end_reason)

    async def _perform(self, steps, request):
        room = request.max_tokens
        for step in steps:
            if self._end_reason:
                return
            if isinstance(step, Exception):
                raise step
            if isinstance(step, Hold):
                step.reached.set()
                while not (step.released.is_set() or self._end_reason):  # noqa: ASYNC110
                    await asyncio.sleep(0.005)
                continue
            for token in (self._vocabulary.encode(step) if isinstance(step, str) else step)[:room]:
                yield Decoded((_scored(token, request.top_logprobs),))
                room -= 1
            if not room:
                self._end_reason = "max_tokens"

    def interrupt(self, reason):
        self._end_reason = reason

    def send(self, command):
        self._script.commands.append(command)

    async def close(self):
        pass


def _scored(token, top):
    if top is None:
        return Token(token)
    return Token(token, -0.5, tuple(((token + rank) % 256, -0.5 - rank) for rank in range(top)))
