"""`rushlight serve` and `rushlight chat`, as commands."""

import json
import signal
import socket
import sys

import psutil
import pytest

from tests.support.provisioning import wait_until
from tests.support.server import HELLO, rushlight, serve_command
from tests.support.tiny import write_checkpoint

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


@posix_only
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_streams_cleanly_and_leaves_no_process(home, stop):
    with serve_command(home, "tiny") as server:
        children = psutil.Process(server.process.pid).children(recursive=True)
        server.http.post("/v1/device", json={"thermal": "serious"})  # so that the turn is still running
        body = {"model": "tiny", "messages": HELLO, "ignore_eos": True, "stream": True}
        with server.http.stream("POST", "/v1/chat/completions", json=body) as response:
            lines = filter(None, response.iter_lines())
            next(lines)
            for process in [*children, server.process]:  # as a terminal or a service manager does
                process.send_signal(stop)
            *_, last, done = (line.removeprefix("data: ") for line in lines)
        assert (json.loads(last)["rushlight"]["stop_reason"], done) == ("shutdown", "[DONE]")
        assert server.process.wait(30) == 0
    assert children
    assert not any(child.is_running() for child in children)


@posix_only
def test_a_folder_is_converted_and_served_and_its_worker_dies_with_a_killed_server(tmp_path):
    folder = write_checkpoint(tmp_path / "my model")
    with serve_command(tmp_path / "home", folder) as server:
        assert server.http.get("/ready").is_success
        chat = rushlight(tmp_path / "home", "chat", stdin="Hello\n/clear\n")
        assert chat.returncode == 0, chat.stderr
        assert server.http.get("/v1/diagnostics").json()["runtime"]["turns"] == 1
        (worker,) = psutil.Process(server.process.pid).children()
        server.process.kill()
        wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)


@posix_only
def test_ctrl_c_during_start_up_prints_no_traceback(home, tmp_path):
    library = "import signal\ntry: signal.raise_signal(signal.SIGINT)\nexcept BaseException: raise TypeError"
    (tmp_path / "fastapi.py").write_text(library)
    result = rushlight(home, "serve", "--port", 0, PYTHONPATH=str(tmp_path))
    assert (result.returncode, result.stderr) == (-signal.SIGINT, "")


def test_what_stops_a_start_is_said_in_one_line(home, tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "odd" / "server.json").mkdir(parents=True)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, variables, advice in [
            (["--port", taken.getsockname()[1]], {}, "--port"),
            ([], {"RUSHLIGHT_ENGINE__THREADS": "many"}, "engine.threads"),
            ([], {"RUSHLIGHT_HOME": str(tmp_path / "file" / "home")}, "RUSHLIGHT_HOME"),
            ([], {"RUSHLIGHT_HOME": str(tmp_path / "odd")}, "server.json"),
            ([], {"RUSHLIGHT_ENGINE__PROVIDER": "cuda"}, "onnxruntime-genai-cuda"),
            (["smollm2-36m"], {}, "smollm2-360m"),
            (["tiny", "--docs", tmp_path / "missing"], {}, "Check the path"),
        ]:
            result = rushlight(home, "serve", "--port", 0, *arguments, **variables)
            (line,) = result.stderr.splitlines()
            assert (result.returncode, result.stdout) == (1, "")
            assert advice in line
