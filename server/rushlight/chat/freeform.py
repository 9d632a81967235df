"""A tool that takes free text. No model here has a form for one, so it is a function of one string."""

import json

from rushlight.chat.turn import InputGrammar, Tool

INPUT = "input"


def freeform_tool(name: str, description: str, grammar: InputGrammar | None) -> Tool:
    if grammar:
        description += (
            f"\nThe {INPUT} must follow this {grammar.syntax} grammar:\n{grammar.definition.strip()}"
        )
    parameters = {
        "type": "object",
        "properties": {INPUT: {"type": "string"}},
        "required": [INPUT],
        "additionalProperties": False,
    }
    return Tool(name, description.strip(), parameters, input_grammar=grammar)


def as_arguments(text: str) -> str:
    return json.dumps({INPUT: text}, ensure_ascii=False)


def as_input(arguments: str) -> str:
    """An upstream's model may have written anything, which is then the input as it stands."""
    try:
        text = json.loads(arguments)[INPUT]
    except (ValueError, LookupError, TypeError):
        return arguments
    return text if isinstance(text, str) else arguments
