"""SmolLM2: its template ignores tools, but the 1.7B was trained on a JSON list in `<tool_call>`."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from rushlight.chat.markup.dialect import declaration, to_json
from rushlight.chat.markup.prompted import Prompted, listed_calls
from rushlight.chat.turn import Tool

# Without the examples, and with the tools in a JSON list, the smaller models go on to call every tool.
_INSTRUCTIONS = """\
You can call functions. When one of them does what the user asks, reply with a call in this form:
<tool_call>[{"name": "function_name", "arguments": {"argument_name": "value"}}]</tool_call>
When no function is needed, answer in plain words.

Examples, with other functions:
Do you have Emma and Beloved? <tool_call>[{"name": "find_book", "arguments": {"title": "Emma"}}, \
{"name": "find_book", "arguments": {"title": "Beloved"}}]</tool_call>
Do you have Dune? <tool_call>[{"name": "find_book", "arguments": {"title": "Dune"}}]</tool_call>
Add a 15% tip to $80. <tool_call>[{"name": "tip", "arguments": {"bill": 80, "percent": 15}}]</tool_call>

You have access to the following tools:
"""
_MOST_REPEATS = 4


class SmolLM2(Prompted):
    name = "smollm2"
    trial_lead = '<tool_call>[{"name": "'
    # A list goes on with `}` and `},`, and ends with `}}`. The smaller models all but toss a coin there, and
    # then repeat themselves to the limit, so a further call needs odds of about 3 to 1.
    call_bias = dict.fromkeys(("}", '"}', "]}"), -1.0)
    # Without this they call again. Left in the history, it stops them from calling for a follow-up.
    after_newest_results = "\n\nNow answer my request in plain words, using this result."

    def recognises(self, template_source: str) -> bool:
        return "named SmolLM" in template_source and "<tool_call>" not in template_source

    def explain(self, tools: Sequence[Tool]) -> str:
        listing = "".join(f"{to_json(declaration(tool)['function'])}\n" for tool in tools)
        return f"{_INSTRUCTIONS}<tools>\n{listing}</tools>"

    def report(self, results: Sequence[tuple[str, str]]) -> str:
        """Given a result in tags, these models echo it."""
        return "\n".join(f"{name} returned: {text}" for name, text in results)

    def calls_before_stutter(self, markup: Iterable[str]) -> list[tuple[str, str]]:
        """A model may mean to make a call a few times. One that goes on would do so to the limit."""
        calls: list[tuple[str, str]] = []
        with suppress(ValueError, RecursionError):
            for (call,), _ in listed_calls("".join(markup), 0):
                calls.append(call)
                if len(calls) - len(set(calls)) > _MOST_REPEATS:
                    return list(dict.fromkeys(calls))
        return []


DIALECT = SmolLM2()
