"""The everyday commands. They run in this process, against a scripted server or one of their own."""

import io
import json
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version

import pytest

from rushlight import cli, load_settings
from rushlight.cli.running import find_announced
from rushlight.device.occupancy import Address, announce, occupied
from rushlight.errors import RushlightError
from tests.support.embedder import WordEmbedder
from tests.support.library import FakeEmbedders, docs, ingest, open_library, serving_words, write
from tests.support.server import error_of, serve_command

FACT = "The warranty of the pump lasts 24 months."
QUESTION = "How long does the warranty of the pump last?"


@dataclass
class Done:
    status: int
    out: str
    err: str


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def run(home, monkeypatch, capsys):
    variables = {
        "HOME": home,
        "RAG__EMBEDDER": "words",
        "DEVICE__READ_PLATFORM": "false",
        "ENGINE__THREADS": 1,
    }
    for name, value in variables.items():
        monkeypatch.setenv(f"RUSHLIGHT_{name}", str(value))
    for module in ("rushlight.parts", "rushlight.cli.documents.library"):
        monkeypatch.setattr(f"{module}.Encoders", lambda *_: FakeEmbedders(WordEmbedder()))
    for whole_process in ("keep_new_files_private", "accept_any_text"):
        monkeypatch.setattr(cli, whole_process, lambda: None)

    def run(*arguments, piped="", typed=None):
        monkeypatch.setattr(sys, "argv", ["rushlight", *arguments])
        monkeypatch.setattr(sys, "stdin", io.StringIO(piped) if typed is None else Terminal(typed))
        with pytest.raises(SystemExit) as exited:
            cli.main()
        return Done(exited.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def folder(home, tmp_path):
    folder = write(tmp_path / "notes", pump=FACT, **{"gar\x1b[2Jden": "Slugs ate the \x1b[31mlettuce."})
    (folder / "broken.pdf").write_bytes(b"%PDF-1.7 and no more")
    with open_library(home, WordEmbedder()) as library:
        ingest(library, folder, watch=True)
    return folder


@contextmanager
def announced(home, script):
    with occupied(home), serving_words(home, script=script) as server:
        announce(home, Address(url=server.url, unix_socket=None, api_key=None, pid=1, model="tiny"))
        yield server


def test_ask_and_chat_through_a_running_server(run, home, folder, script):
    with announced(home, script):
        script.say(f"{FACT}\x07")
        asked = run("ask", QUESTION, "--store", "docs")
        assert (asked.status, asked.err) == (0, "")
        assert asked.out == f'{FACT}\n\nSources:\n  [1] pump.txt\n      "{FACT}"\n'
        script.say(FACT)
        reply = json.loads(run("ask", "--store", "docs", "--json", piped=QUESTION).out)
        assert (reply["answer"], reply["citations"][0]["path"]) == (FACT, "pump.txt")

        for command in ("ask", "chat"):
            turns = len(script.prompts)
            assert run(command, "Count them.", piped="one\n/exit\nthree\n").out == "ok\n"
            assert len(script.prompts) == turns + 1
            assert "one\n/exit\nthree\n\nCount them." in script.prompts[-1]

        assert run("chat", "First", typed="Second\n/clear\nThird\n/exit\nNever\n").status == 0
        seen = [[word for word in ("First", "Second", "Third") if word in p] for p in script.prompts[-3:]]
        assert seen == [["First"], ["First", "Second"], ["Third"]]

        script.say("Hal", RushlightError("engine_failed", "The worker died."))
        for arguments, cause in [
            (["Hi"], "worker died"),
            ([], "Give a question"),
            (["Hi", "--store", "x"], "'x'"),
        ]:
            failed = run("ask", *arguments)
            assert (failed.status, cause in failed.err) == (1, True), failed


def test_an_empty_store_name_is_not_taken_for_none(run):
    for command in ("ask", "chat", "search"):
        refused = run(command, QUESTION, "--store", "")
        assert (refused.status, refused.out, "--store" in refused.err) == (2, "", True)


def test_a_server_that_is_starting_is_not_called_absent(run, home, monkeypatch):
    monkeypatch.setattr(sys.modules["rushlight.cli.status"], "find_listening", lambda _: None)
    with occupied(home):
        assert all("is starting" in run(command).err for command in ("status", "ps", "stop"))


def test_with_no_server_they_start_their_own_and_see_what_has_changed(run, home, folder, monkeypatch):
    write(folder, pump="The warranty of the pump lasts 60 months.")
    found = run("search", "pump", "warranty", "--json")
    assert (found.status, json.loads(found.out)[0]["text"]) == (
        0,
        "The warranty of the pump lasts 60 months.",
    )
    shown = run("search", "Slugs", "--store", "docs", "--limit", "1").out
    assert ("Slugs ate the" in shown, "\x1b" in shown, shown.count("\n")) == (True, False, 2)
    assert [("Nothing matches well" in each.err) for each in (found, run("search", "zebra"))] == [False, True]

    monkeypatch.setenv("RUSHLIGHT_CHAT__MAX_TOKENS", "3")
    asked = run("ask", "Hello", "--json")
    assert (asked.status, json.loads(asked.out)["rushlight"]["stop_reason"]) == (0, "max_tokens")
    assert "limit of length" in asked.err


def test_a_search_that_finds_nothing_fails(run, home):
    assert "rushlight ingest" in run("search", "pump").err
    with open_library(home, WordEmbedder()) as library:
        docs(library)
    assert run("search", "pump", "--json") == Done(1, "[]\n", "rushlight: Nothing was found.\n")


def test_stores_are_listed_shown_reindexed_and_removed(run, folder):
    assert run("stores").out.splitlines()[1].split()[:4] == ["docs", "2", "1", "0"]
    assert [store["name"] for store in json.loads(run("stores", "--json").out)] == ["docs"]
    shown = json.loads(run("stores", "show", "docs", "--json").out)
    assert (shown["folders"], [file["state"] for file in shown["files"]]) == (
        [str(folder)],
        ["failed", "ready", "ready"],
    )
    text = run("stores", "show", "docs").out
    assert (shown["files"][0]["problem"] in text, "\x1b" in text) == (True, False)

    write(folder, added="A new note.")
    assert run("stores", "reindex", "docs").out == "3 indexed, 0 unchanged, 0 removed, 1 failed.\n"

    assert run("stores", "remove", "docs").status == run("stores", "remove", "docs", typed="n\n").status == 1
    assert run("stores", "remove", "docs", "--yes").out == "Removed docs.\n"
    assert (run("stores", "list", "--json").out, run("stores", "show", "docs").status) == ("[]\n", 1)
    assert (folder / "pump.txt").read_text() == FACT


def test_models_and_the_version_are_listed(run):
    assert run("--version").out == f"rushlight {version('rushlight')}\n"
    (installed,) = json.loads(run("list", "--json").out)
    assert run("ls").out.splitlines()[1].startswith(installed["id"])
    every = {model["id"]: model["installed"] for model in json.loads(run("models", "--json").out)}
    assert (every[installed["id"]], every["granite-4.0-350m"]) == (True, False)


def test_status_ps_and_stop_tell_the_truth(run, home):
    with serve_command(home, "tiny", "--generate-key") as server:
        report = json.loads(run("status", "--json").out)
        assert (report["url"], report["pid"], report["busy"]) == (server.url, server.process.pid, False)
        assert run("ps").out.splitlines()[1].startswith(report["model"])
        assert run("stop", "tiny").out == f"Unloaded {report['model']}.\n"
        assert "none is loaded" in run("status").out

        error_of(server.http.post("/v1/stop", json={"token": server.ready["api_key"]}), 403)
        assert run("stop").status == 0
        assert find_announced(load_settings(home=home)) is None
        assert server.process.wait(30) == 0
    assert (run("status").status, run("stop").status) == (1, 1)
    assert json.loads(run("ps", "--json").out) == []
