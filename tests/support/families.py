"""A template and a byte tokenizer for each dialect, and the calls that a model of that family would write.

The templates are stand-ins with the traps of the real ones. To test with those, set TEST_TEMPLATES to a
folder that holds them under the names in llama.cpp's `models/templates`.
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from rushlight_provisioning import Provisioner
from tests.support.provisioning import pull
from tests.support.tiny import CHATML_TOKENS, PLAIN_TOKENS, write_published_bundle

_STAND_INS = Path(__file__).parent.parent / "fixtures" / "templates"
_QWEN_TOKENS = CHATML_TOKENS + PLAIN_TOKENS
_LLAMA_TOKENS = ("<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>")


@dataclass(frozen=True)
class Family:
    name: str
    tokens: tuple[str, ...]
    real_template: str | None = None

    @property
    def template(self):
        folder = os.environ.get("TEST_TEMPLATES")
        real = folder and self.real_template
        path = Path(folder, self.real_template) if real else _STAND_INS / f"{self.name}.jinja"
        return path.read_text("utf-8")

    def write(self, *calls):
        """The markup for calls, each a name and its arguments."""
        if self.name == "qwen3.5":
            return "\n".join(_in_tags(name, arguments) for name, arguments in calls)
        key = "parameters" if self.name == "llama3" else "arguments"
        objects = [
            json.dumps({"name": name, key: arguments}, ensure_ascii=False) for name, arguments in calls
        ]
        if self.name in ("qwen3", "smollm3"):
            return "\n".join(f"<tool_call>\n{call}\n</tool_call>" for call in objects)
        return "".join(objects) if self.name == "llama3" else f"<tool_call>[{', '.join(objects)}]</tool_call>"


def _in_tags(name, arguments):
    values = {key: value if isinstance(value, str) else json.dumps(value) for key, value in arguments.items()}
    parameters = "".join(f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in values.items())
    return f"<tool_call>\n<function={name}>\n{parameters}</function>\n</tool_call>"


FAMILIES = {
    family.name: family
    for family in (
        Family("smollm2", CHATML_TOKENS),
        Family("prompted", CHATML_TOKENS),
        Family("qwen3", _QWEN_TOKENS, "Qwen-Qwen3-0.6B.jinja"),
        Family("qwen3.5", _QWEN_TOKENS, "Qwen3.5-4B.jinja"),
        Family("smollm3", _QWEN_TOKENS, "HuggingFaceTB-SmolLM3-3B.jinja"),
        Family("llama3", (*_LLAMA_TOKENS, "<|python_tag|>"), "meta-llama-Llama-3.2-3B-Instruct.jinja"),
    )
}

# Each bundle in tests/fixtures/published, and its family.
BUNDLES = {
    "llama": FAMILIES["llama3"],
    "qwen3-int4": FAMILIES["qwen3"],
    "qwen3.5-int4": FAMILIES["qwen3.5"],
    "qwen3.5": FAMILIES["qwen3.5"],
}


def install_bundle(home, name):
    """Provisions a published-style bundle with its family's template. It answers to `name`."""
    folder = write_published_bundle(home.parent / name, name)
    (folder / "chat_template.jinja").write_text(BUNDLES[name].template, "utf-8")
    return pull(Provisioner(home), str(folder))
