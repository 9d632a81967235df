"""SmolLM2: its template ignores tools, but the 1.7B was trained on a JSON list in `<tool_call>`."""

from rushlight.chat.markup.prompted import Prompted


class SmolLM2(Prompted):
    name = "smollm2"

    def recognises(self, template_source: str) -> bool:
        return "named SmolLM" in template_source and "<tool_call>" not in template_source


DIALECT = SmolLM2()
