"""macOS and Windows, as far as they can be imitated on another system."""

import io
import os
import signal
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from rushlight.cli import parent, streams
from rushlight.device import cpu
from rushlight.engine import runtime
from rushlight.errors import RushlightError


def imitate(monkeypatch, module, platform, **more):
    monkeypatch.setattr(module, "sys", SimpleNamespace(platform=platform, executable=sys.executable, **more))


def levels(**cores):
    return "hw.ncpu: 12\n" + "".join(
        f"hw.perflevel{level}.physicalcpu: {count}\nhw.perflevel{level}.physicalcpu_max: {count}\n"
        f"hw.perflevel{level}.name: {name}\n"
        for level, (name, count) in enumerate(cores.items())
    )


@pytest.mark.parametrize(
    ("listing", "threads"),
    [
        (levels(Performance=8, Efficiency=4), 8),
        (levels(Super=2, Performance=7, Efficiency=3), 9),
        (levels(), 12),
    ],
)
def test_apples_efficiency_cores_get_no_thread(monkeypatch, tmp_path, listing, threads):
    imitate(monkeypatch, cpu, "darwin")
    monkeypatch.setattr(cpu.psutil, "cpu_count", lambda logical: 12)
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: SimpleNamespace(stdout=listing))
    assert cpu.default_threads(tmp_path) == threads


@pytest.mark.parametrize(
    ("platform", "status", "last_words", "is_named"),
    [
        ("win32", 1, "ImportError: DLL load failed while importing onnxruntime_genai", True),
        ("win32", 0xC0000005, "", True),
        ("win32", 1, "ModuleNotFoundError: No module named 'onnxruntime_genai'", False),
        ("linux", 1, "ImportError: libstdc++.so.6: cannot open shared object file", False),
    ],
)
def test_a_missing_visual_cpp_runtime_is_named(monkeypatch, platform, status, last_words, is_named):
    imitate(monkeypatch, runtime, platform)
    monkeypatch.setattr(
        subprocess, "run", lambda *_, **__: SimpleNamespace(returncode=status, stderr=last_words)
    )
    with pytest.raises(RushlightError) as caught:
        runtime.check_runtime("cpu")
    assert ("Visual C++" in caught.value.message) == is_named


@pytest.mark.parametrize(("chosen", "written"), [(False, "é →".encode()), (True, b"\xe9 \\u2192")])
def test_a_cp1252_pipe_carries_any_text(monkeypatch, chosen, written):
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    imitate(monkeypatch, streams, "win32", stdin=None, stdout=pipe, stderr=None)
    monkeypatch.setattr(os, "environ", {"PYTHONIOENCODING": "cp1252"} if chosen else {})
    streams.accept_any_text()
    pipe.write("é →")
    assert pipe.buffer.getvalue() == written


def test_on_windows_a_lost_parent_reaches_the_handler(monkeypatch):
    imitate(monkeypatch, parent, "win32")
    stopped, killed, parents = threading.Event(), [], iter([os.getpid()])
    monkeypatch.setattr(os, "getppid", lambda: next(parents, 1))
    monkeypatch.setattr(os, "kill", lambda *arguments: killed.append(arguments))
    before = signal.signal(signal.SIGTERM, lambda *_: stopped.set())
    try:
        parent.stop_with_parent()
        assert any(stopped.wait(0.05) for _ in range(200))
    finally:
        signal.signal(signal.SIGTERM, before)
    assert killed == []
