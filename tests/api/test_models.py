import asyncio

import pytest
from openai.types import Model

from rushlight_provisioning import Provisioner
from tests.support.provisioning import pull
from tests.support.scripted import Script
from tests.support.server import HELLO, error_of
from tests.support.tiny import write_checkpoint


def test_load_unload_and_readiness(server, script):
    assert server.http.get("/health").status_code == 200
    assert error_of(server.http.get("/ready"), 503)["code"] == "not_ready"
    loaded = server.http.post("/v1/models/load", json={"model": "tiny"}).json()
    assert (loaded["loaded"], loaded["context_tokens"]) == (True, 4096)
    assert server.http.get("/ready").status_code == 200
    assert server.http.post("/v1/models/unload", json={"model": "tiny"}).json()["unloaded"] is True
    assert server.http.post("/v1/models/unload").json()["unloaded"] is False
    assert server.http.get("/ready").status_code == 503
    assert server.chat().status_code == 200
    assert len(script.loads) == 2


def test_aliases_are_listed_and_share_the_resident_model(serve, script):
    server = serve(script, aliases={"gpt-4o-mini": "tiny", "later": "smollm2-360m"})
    listed = [
        Model.model_validate(entry, strict=True) for entry in server.http.get("/v1/models").json()["data"]
    ]
    assert [model.id for model in listed[1:]] == ["gpt-4o-mini"]
    assert server.openai.models.retrieve(listed[0].id).id == listed[0].id
    assert [server.chat(model=name).json()["model"] for name in ("gpt-4o-mini", "tiny")] == [
        "gpt-4o-mini",
        "tiny",
    ]
    assert len(script.loads) == 1


def test_a_request_never_starts_a_download(server):
    unknown = error_of(server.chat(model="gpt-5"), 404)
    assert (unknown["code"], len(unknown["details"]["models"])) == ("model_not_found", 1)
    preset = error_of(server.chat(model="smollm2-360m"), 428)
    assert preset["details"]["download_bytes"] > 700_000_000
    assert error_of(server.chat(model="hf:some/repo"), 404)["code"] == "model_not_found"


def test_deleting_a_model_unloads_it(server):
    server.chat()
    assert server.openai.models.delete("tiny").deleted
    assert server.parts.engine.resident is None
    assert server.openai.models.list().data == []
    assert error_of(server.chat(), 404)["code"] == "model_not_found"


def test_models_switch_and_one_without_a_template_is_refused_for_chat(serve, script, home, tmp_path):
    pull(Provisioner(home), str(write_checkpoint(tmp_path / "bare", chat_template="")))
    server = serve(script)
    assert server.chat().status_code == 200
    assert error_of(server.chat(model="bare"), 400)["code"] == "template_unsupported"
    assert len(script.loads) == 1

    (tmp_path / "own.jinja").write_text("{% for m in messages %}[{{ m.content }}]{% endfor %}")
    replaced = serve(script, chat={"template": tmp_path / "own.jinja"})
    assert [replaced.chat(model=name).status_code for name in ("bare", "tiny")] == [200, 200]
    assert script.prompts[-2:] == ["[Hello]", "[Hello]"]
    assert replaced.parts.engine.counters.unloads == {"switch": 1}


def test_a_load_that_hangs_times_out(serve):
    class Stuck(Script):
        async def launch(self, load, on_death):
            await asyncio.Event().wait()

    server = serve(Stuck(), engine={"load_timeout_seconds": 0.05})
    assert error_of(server.chat(), 503)["code"] == "load_timeout"
    assert not server.parts.engine.busy


def test_tokenize_counts_what_chat_would_send(server):
    tools = [{"type": "function", "function": {"name": "now"}}]
    counted = server.http.post(
        "/v1/tokenize", json={"model": "tiny", "messages": HELLO, "tools": tools}
    ).json()
    assert counted["count"] == server.chat(tools=tools).json()["usage"]["prompt_tokens"]
    text = server.http.post("/v1/tokenize", json={"model": "tiny", "input": "é<|im_end|>"}).json()
    assert text["tokens"] == list("é<|im_end|>".encode())
    assert error_of(server.http.post("/v1/tokenize", json={"model": "tiny"}), 400)["param"] == "input"


def test_unknown_routes_and_methods_get_the_error_shape(server):
    assert error_of(server.http.get("/v1/nothing"), 404)["code"] == "not_found"
    assert error_of(server.http.get("/v1/chat/completions"), 405)["code"] == "method_not_allowed"


def test_a_template_saved_on_windows_gives_the_same_prompt_or_names_its_file(serve, script, tmp_path):
    path = tmp_path / "own.jinja"

    def chat(encoding, newline):
        path.write_text("User:\n{{ messages[-1].content }}\nBot:", encoding, newline=newline)
        return serve(script, chat={"template": path}).chat()

    chat("utf-8-sig", "\r\n")
    assert script.prompts == ["User:\nHello\nBot:"]
    assert path.name in error_of(chat("utf-16", "\r\n"), 400)["message"]


@pytest.mark.parametrize("name", ["tokenizer.json", "tokenizer_config.json"])
def test_a_damaged_tokenizer_file_is_named(server, home, name):
    path = Provisioner(home).get("tiny").folder / name
    path.write_bytes(b"?" * path.stat().st_size)
    assert name in error_of(server.chat(), 400)["message"]
