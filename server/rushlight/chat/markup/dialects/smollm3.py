"""SmolLM3: calls as Qwen3 writes them, but its template leaves calls out of the history, and results bare."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from rushlight.chat.markup.dialect import Entry, to_json
from rushlight.chat.markup.dialects.qwen3 import Qwen3
from rushlight.chat.turn import Tool


class SmolLM3(Qwen3):
    name = "smollm3"
    after_reasoning = "\n"
    # The template would cut these out, and with them switch thinking or drop the tools.
    template_switches = ("/think", "/no_think", "/system_override")

    def recognises(self, template_source: str) -> bool:
        return "xml_tools" in template_source and "/no_think" in template_source

    def present(self, entries: list[Entry], tools: Sequence[Tool]) -> tuple[list[Entry], dict[str, Any]]:
        plain: list[Entry] = []
        for role, run in groupby(entries, key=lambda entry: entry["role"]):
            if role == "tool":
                results = (f"<tool_response>\n{entry['content']}\n</tool_response>" for entry in run)
                plain.append({"role": "user", "content": "\n".join(results)})
            else:
                plain += map(_with_calls_as_text, run)
        return super().present(plain, tools)


def _with_calls_as_text(entry: Entry) -> Entry:
    calls = (
        f"<tool_call>\n{to_json(call['function'])}\n</tool_call>" for call in entry.get("tool_calls", ())
    )
    return {"role": entry["role"], "content": "\n".join(filter(None, (entry["content"], *calls)))}


DIALECT = SmolLM3()
