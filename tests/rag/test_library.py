"""`rushlight_rag` with no server around it."""

import re
from pathlib import Path

import rushlight_rag


def test_the_example_in_the_manual_runs(serve, script, monkeypatch, capsys):
    manual = (Path(__file__).parents[2] / "docs" / "retrieval.md").read_text("utf-8")
    example = re.search(r"## The library alone.*?```python\n(.*?)```", manual, re.DOTALL)[1]
    server = serve(script, aliases={"smollm2-360m": "tiny"})
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    script.say("Two years.")

    exec(example, names := {})
    names["client"].close()

    assert len(list(filter(None, example.splitlines()))) <= 10
    assert capsys.readouterr().out == "Two years. [('pump.txt', 'Its warranty lasts two years.')]\n"


def test_every_public_name_resolves():
    names = rushlight_rag.__all__
    assert [getattr(rushlight_rag, name).__name__ for name in names] == names
