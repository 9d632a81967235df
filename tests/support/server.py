"""Real servers on loopback: in a thread of this process, or as the `rushlight serve` command."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import openai

from rushlight import load_settings
from rushlight.app import build_app
from rushlight.cli.listening import Server, listening_socket
from rushlight.parts import Parts
from tests.support.needs import needs_program, needs_root

STRANGER = 4343  # another user's id
HELLO = [{"role": "user", "content": "Hello"}]


@dataclass
class Running:
    url: str  # without /v1
    http: httpx.Client
    openai: openai.OpenAI
    parts: Parts | None = None
    process: subprocess.Popen | None = None
    ready: dict | None = None

    def chat(self, **body):
        return self.http.post("/v1/chat/completions", json={"model": "tiny", "messages": HELLO} | body)

    def send_raw(self, path, body):
        """Posts on a socket of its own, and returns it unread."""
        content = json.dumps(body).encode()
        connection = socket.create_connection(("127.0.0.1", httpx.URL(self.url).port))
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(content)}\r\n\r\n"
        connection.sendall(head.encode() + content)
        return connection


def frames(response):
    """The data of each SSE frame: parsed JSON, or "[DONE]"."""
    data = [line[6:] for line in response.text.split("\n") if line.startswith("data: ")]
    return [text if text == "[DONE]" else json.loads(text) for text in data]


def error_of(response, status):
    assert response.status_code == status, response.text
    error = response.json()["error"]
    assert {"message", "type", "param", "code"} <= set(error)
    return error


def curl_as_a_stranger(url, *options):
    """The status and the body, from a process of another user."""
    needs_root()
    command = [needs_program("curl"), "-q", "-s", "--noproxy", "*", "-w", "\n%{http_code}", *options, url]
    done = subprocess.run(command, user=STRANGER, group=STRANGER, cwd="/", capture_output=True, check=True)
    body, _, status = done.stdout.decode().rpartition("\n")
    return int(status), body


def copy_models(source_home, home):
    shutil.copytree(source_home / "models", home / "models", dirs_exist_ok=True, copy_function=_link_large)


def _link_large(source, target):
    try:
        os.link(source, target) if os.stat(source).st_size > 2**20 else shutil.copy2(source, target)  # noqa: PTH116
    except OSError:
        shutil.copy2(source, target)


@contextmanager
def _clients(url, key):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    plain = openai.DefaultHttpxClient(trust_env=False, verify=False)  # Reading the certificates is slow.
    with (
        httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False, verify=False) as http,
        openai.OpenAI(base_url=f"{url}/v1", api_key=key or "unused", max_retries=0, http_client=plain) as sdk,
    ):
        yield http, sdk


@contextmanager
def serving(home, script=None, **overrides):
    """`overrides` are settings. With a `Script`, it stands in for the worker process."""
    # A busy test machine's own stalls must not refuse turns.
    device = {"read_platform": False} | overrides.pop("device", {})
    engine = {"threads": 1} | overrides.pop("engine", {})
    settings = load_settings(home=home, port=0, device=device, engine=engine, **overrides)
    parts = Parts(settings, launch_worker=script.launch if script else None)
    listening = threading.Event()

    async def once_listening():
        listening.set()

    with listening_socket(settings) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = Server(build_app(parts), once_listening, parts.end_turns)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            assert listening.wait(60)
            with _clients(url, overrides.get("api_key")) as (http, sdk):
                yield Running(url, http, sdk, parts)
        finally:
            server.stop()
            thread.join()


def environment(home, **variables):
    quiet = {"RUSHLIGHT_DEVICE__READ_PLATFORM": "false", "RUSHLIGHT_ENGINE__THREADS": "1"}
    return os.environ | {"RUSHLIGHT_HOME": str(home)} | quiet | variables


def rushlight(home, *arguments, stdin="", **variables):
    """Runs a command to its end."""
    command = [sys.executable, "-m", "rushlight", *map(str, arguments)]
    return subprocess.run(
        command, input=stdin, capture_output=True, text=True, env=environment(home, **variables)
    )


@contextmanager
def serve_command(home, *arguments, stderr=None, **variables):
    command = [sys.executable, "-m", "rushlight", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=environment(home, **variables),
    ) as process:
        try:
            ready = json.loads(process.stdout.readline())
            url = ready["url"].removesuffix("/v1")
            with _clients(url, ready.get("api_key") or variables.get("RUSHLIGHT_API_KEY")) as (http, sdk):
                yield Running(url, http, sdk, process=process, ready=ready)
        finally:
            process.terminate()
