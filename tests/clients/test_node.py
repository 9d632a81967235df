import os
import subprocess
from pathlib import Path

import pytest
from cases import MODEL

CELLS = ["chat", "streaming", "tool_loop", "typed_output", "embeddings", "citations", "errors"]


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("client", ["openai_node", "vercel"])
def test_cell(client, cell, store):
    command = ["node", Path(__file__).with_name(f"{client}.mjs"), cell]
    ran = subprocess.run(command, env=os.environ | {"CLIENTS_MODEL": MODEL}, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
