"""One server to a data folder, and commands that find only that one."""

import errno
import json
import os
import shutil
import stat
import sys
from pathlib import Path

import anyio
import pytest

from rushlight import RushlightError, create_app, load_settings
from rushlight.cli.running import find_announced, find_server
from rushlight.device.occupancy import Address, announce, occupant, occupied
from tests.support.server import rushlight, serve_command

ADDRESS = Address(url="http://127.0.0.1:1", unix_socket=None, api_key=None)


def test_a_second_server_is_refused_and_a_copy_leaves_the_first_alone(home, tmp_path):
    with serve_command(home, "tiny") as first:
        second = rushlight(home, "serve", "--port", 0)
        (line,) = second.stderr.splitlines()
        assert (second.returncode, second.stdout) == (1, "")
        assert f"{first.url} (pid {first.process.pid})" in line
        assert find_announced(load_settings(home=home)).url == first.url

        copy = shutil.copytree(home, tmp_path / "copy")
        (copy / "config.toml").write_text(f"port = {first.url.rpartition(':')[2]}")
        for command in ("status", "stop"):
            result = rushlight(copy, command)
            assert (result.returncode, f"on the data folder {copy}" in result.stderr) == (1, True)
        assert rushlight(copy, "rm", "tiny").returncode == 0
        assert [model["loaded"] for model in first.http.get("/v1/models").json()["data"]] == [True]
        with occupied(copy):
            assert occupant(copy).pid == os.getpid()

        first.process.kill()
        first.process.wait()
    with occupied(home):
        assert occupant(home).pid == os.getpid()


def test_a_dead_servers_note_is_not_believed_though_its_pid_is_in_use(tmp_path):
    with occupied(tmp_path):
        announce(tmp_path, ADDRESS)
        assert find_announced(load_settings(home=tmp_path)) == ADDRESS
        note = (tmp_path / "server.json").read_text()
    (tmp_path / "server.json").write_text(note)
    assert json.loads(note)["pid"] == os.getpid()
    assert find_announced(load_settings(home=tmp_path)) is None


def test_a_server_elsewhere_is_used_only_if_the_settings_point_at_it(tmp_path):
    assert find_server(load_settings(home=tmp_path)) is None
    assert find_server(load_settings(home=tmp_path, port=1)) == ADDRESS
    assert find_announced(load_settings(home=tmp_path, port=1)) is None


def test_a_full_disk_does_not_stop_the_start(tmp_path, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", full)
    with occupied(tmp_path):
        announce(tmp_path, ADDRESS)
    assert caplog.text.count("is full") == 1


def test_an_embedded_app_holds_its_folder_while_it_runs(home):
    async def start_two():
        first, second = (create_app(load_settings(home=home)) for _ in range(2))
        async with first.router.lifespan_context(first):
            with pytest.raises(RushlightError, match=f"pid {os.getpid()}"):
                async with second.router.lifespan_context(second):
                    pass

    anyio.run(start_two)
    assert occupant(home) is None


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes.")
def test_in_a_shared_folder_all_that_is_ours_is_closed_and_nothing_else(home):
    (home / "unrelated").touch()
    (home / "config.toml").touch()
    for path in (home, *home.iterdir()):
        path.chmod(0o1777 if path == home else 0o755)
    before = os.umask(0)
    try:
        with serve_command(home, "tiny") as server:
            server.openai.files.create(file=("a.txt", b"text"), purpose="assistants")
            server.openai.responses.create(model="tiny", input="Hello", max_output_tokens=1)
            modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in home.iterdir()}
    finally:
        os.umask(before)
    assert {"models", "responses.db", "server.json"} <= set(modes)
    assert [name for name, mode in modes.items() if mode & 0o077] == ["unrelated"]
