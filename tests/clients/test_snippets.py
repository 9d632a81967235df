"""Runs the code in the docs as it is printed there, but for the port, the key and the model."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from cases import MODEL

HERE = Path(__file__).parent
SNIPPET = re.compile(r"^#+ ([^\n]+)\n(?:(?!^#).)*?^```(python|js)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SNIPPETS = [
    pytest.param(language, code, id=heading)
    for page in ("clients.md", "responses.md", "ollama.md", "anthropic.md")
    for heading, language, code in SNIPPET.findall((HERE.parents[1] / "docs" / page).read_text("utf-8"))
]
assert SNIPPETS, "With none, pytest would skip the test."


@pytest.mark.parametrize(("language", "code"), SNIPPETS)
def test_snippet(language, code, base_url, store, capfd):
    code = code.replace("http://127.0.0.1:8642", base_url.removesuffix("/v1")).replace("smollm2-360m", MODEL)
    code = code.replace('unused"', f'{os.environ["OPENAI_API_KEY"]}"')
    if language == "python":
        exec(code, {"__name__": "snippet"})
    else:
        subprocess.run(["node", "--input-type=module"], input=code, text=True, cwd=HERE, check=True)
    assert re.search("Paris|Rome|warranty", capfd.readouterr().out)
