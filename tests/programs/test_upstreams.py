"""In front of the real llama-server and Ollama, each with a context of 512 tokens. See docs/upstream.md."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from rushlight.state.encoders import Encoders
from tests.rag.asking import ask, index
from tests.support.embedder import WordEmbedder
from tests.support.needs import needs_program
from tests.support.provisioning import wait_until
from tests.support.real_models import EMBEDDER
from tests.support.server import HELLO, error_of, serving
from tests.support.tools import function, named

pytestmark = pytest.mark.skipif("TEST_GGUF" not in os.environ, reason="Needs TEST_GGUF, and both programs.")

LAMPS = " ".join(f"Lamp {number} is in room {number % 9}." for number in range(70))  # 700 tokens
WEATHER = function("weather", "The weather in a city.", city={"enum": ["Oslo", "Rome"]})
# SmolLM2's own template has no tools. This one has reasoning too, under which Ollama may skip a format.
MODELFILE = '''PARAMETER num_thread 1
PARAMETER num_ctx 512
TEMPLATE """{{ range .Tools }}{{ . }}{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}
{{- range .ToolCalls }}<tool_call>{{ .Function }}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
'''


@contextmanager
def started(command, url, environment):
    def is_up():
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/models", trust_env=False).is_success

    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            wait_until(is_up)
            yield
        finally:
            process.terminate()


@pytest.fixture(scope="module", params=["llama-server", "ollama"])
def program(request):
    return request.param


@pytest.fixture(scope="module")
def front(program, tmp_path_factory):
    gguf, home = Path(os.environ["TEST_GGUF"]).absolute(), tmp_path_factory.mktemp("upstream")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}/v1"
    environment = {"HOME": str(home), "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    llama_options = (
        f"--host 127.0.0.1 --port {port} --alias tiny -c 512 -np 1 -t 1 --offline --no-webui".split()
    )
    arguments = ["serve"] if program == "ollama" else ["-m", gguf, *llama_options]
    with (
        started([path := needs_program(program), *arguments], url, environment),
        serving(home / "front", upstream={"url": url}, chat={"temperature": 0, "max_tokens": 4}) as running,
    ):
        if program == "ollama":
            assert running.http.get("/v1/models").json()["data"] == []
            (home / "Modelfile").write_text(f"FROM {gguf}\n{MODELFILE}")
            subprocess.run(
                [path, "create", "tiny"], cwd=home, env=environment, check=True, capture_output=True
            )
        yield running


def only_choice(response):
    assert response.is_success, response.text
    return response.json()["choices"][0]


def test_a_long_prompt_is_refused_even_as_the_first_request(front):
    error = error_of(front.chat(messages=[{"role": "user", "content": LAMPS}]), 400)
    assert (error["code"], "prompt is too long" in error["message"]) == ("context_length_exceeded", True)


def test_old_turns_are_dropped_only_on_request_and_then_counted(front):
    messages = [{"role": "user", "content": LAMPS}, {"role": "assistant", "content": "Noted."}, *HELLO]
    assert error_of(front.chat(messages=messages), 400)["code"] == "context_length_exceeded"
    assert front.chat(messages=messages, truncation="auto").json()["rushlight"]["messages_dropped"] == 1


def test_sources_shrink_until_the_model_sees_them_all(front, monkeypatch):
    monkeypatch.setattr(Encoders, "get", lambda self, name: WordEmbedder(EMBEDDER))
    index(front, "docs", {"lamps.txt": (LAMPS, {})})
    reply = ask(front, "Summarise lamps.txt").json()
    lamps = sum(source["text"].count("Lamp") for source in reply.get("rushlight", reply)["sources"])
    assert 0 < 9 * lamps < reply["usage"]["prompt_tokens"] < 512


def test_json_and_the_cap_are_enforced(front):
    reply = front.chat(response_format={"type": "json_object"}, max_completion_tokens=6)
    assert only_choice(reply)["message"]["content"].startswith("{")
    assert (only_choice(reply)["finish_reason"], reply.json()["usage"]["completion_tokens"]) == ("length", 6)


def test_a_named_tool_is_called(front):
    choice = only_choice(
        front.chat(tools=[function("f"), WEATHER], tool_choice=named("weather"), max_tokens=60)
    )
    (call,) = choice["message"]["tool_calls"]
    assert json.loads(call["function"]["arguments"])["city"] in ("Oslo", "Rome")


def test_broken_past_arguments_are_taken(front):
    past = {
        "role": "assistant",
        "tool_calls": [{"id": "c", "function": {"name": "weather", "arguments": '{"ci'}}],
    }
    messages = [*HELLO, past, {"role": "tool", "tool_call_id": "c", "content": "Not JSON."}]
    assert only_choice(front.chat(messages=messages, tools=[WEATHER]))["finish_reason"]


def test_a_raw_prompt_gets_no_template_and_its_logprobs(front):
    reply = front.http.post(
        "/v1/completions", json={"model": "tiny", "prompt": "One, two, three,", "logprobs": 1}
    )
    assert only_choice(reply)["text"].startswith(" four")
    assert only_choice(reply)["logprobs"]["tokens"][0] == " four"


@pytest.mark.parametrize("program", ["llama-server"], indirect=True)
def test_a_final_message_is_continued(front):
    messages = [
        {"role": "user", "content": "Count to five."},
        {"role": "assistant", "content": "One, two, three,"},
    ]
    assert (
        only_choice(front.chat(messages=messages, continue_final_message=True))["message"]["content"][:5]
        == " four"
    )


@pytest.mark.parametrize("program", ["ollama"], indirect=True)
def test_ollama_reads_past_reasoning_and_names_an_unknown_model(front):
    def prompt_tokens(**more):
        messages = [*HELLO, {"role": "assistant", "content": "Hi.", **more}, *HELLO]
        return front.chat(messages=messages).json()["usage"]["prompt_tokens"]

    assert prompt_tokens(reasoning_content="Be polite.") > prompt_tokens()
    assert error_of(front.chat(model="nope"), 404)["code"] == "model_not_found"
