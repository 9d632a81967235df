"""What the worker, the reader and the converter rely on from their process."""

import asyncio
import os
import signal
import sys

import pytest

from rushlight_child import Child, frame, read_message_async, start_async

PROGRAM = """
from rushlight_child import Parent
import os, sys
parent = Parent()
while True:
    parent.send(eval(parent.messages.get()))
"""
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")


@pytest.fixture
def variables(tmp_path):
    (tmp_path / "evaluator.py").write_text(PROGRAM)
    return {"PYTHONPATH": str(tmp_path)}


@pytest.fixture
def child(variables):
    with Child("evaluator", variables) as child:
        yield child


def ask(child, expression):
    child.send(expression)
    return child.receive(60)


@on_posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_meant_for_the_parent_ends_no_child_even_as_it_starts(child, number):
    for _ in range(2):
        os.kill(child.pid, number)
        assert ask(child, "1 + 1") == 2
    assert number not in signal.pthread_sigmask(signal.SIG_BLOCK, ())


@on_posix
def test_nor_a_child_of_an_event_loop(variables):
    async def run():
        process = await start_async("evaluator", variables)
        process.terminate()
        process.stdin.write(frame("1 + 1"))
        answer = await read_message_async(process.stdout)
        process.stdin.close()
        return answer, await process.wait()

    assert asyncio.run(run()) == (2, 0)


def test_libraries_find_no_pipe_of_ours_on_stdin_or_stdout(child):
    assert ask(child, "os.path.samestat(os.fstat(0), os.stat(os.devnull))") is True
    assert ask(child, "os.write(1, b'noise')") == 5
    assert ask(child, "'x' * 10**6") == "x" * 10**6


def test_a_crash_is_reported_with_its_last_words(child):
    assert child.receive(0) is None
    for _ in range(2):
        with pytest.raises(EOFError):
            ask(child, "1 / 0")
    child.close()
    assert child.last_words == "ZeroDivisionError: division by zero"
