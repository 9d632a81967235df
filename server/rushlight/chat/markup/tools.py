"""A tool as the grammar holds it: exactly if it is strict, and otherwise as far as can be."""

from contextlib import suppress
from dataclasses import replace

from rushlight.chat.events import Relaxation
from rushlight.chat.freeform import INPUT
from rushlight.chat.markup.patterns import to_pattern
from rushlight.chat.markup.relax import relax
from rushlight.chat.markup.schemas import ANNOTATIONS, UnenforceableError, enforceable, prepare, refusal
from rushlight.chat.turn import Tool


def enforceable_tool(tool: Tool, index: int) -> tuple[Tool, list[Relaxation]]:
    if tool.input_grammar:
        with suppress(ValueError, UnenforceableError):
            text = {"type": "string", "pattern": to_pattern(tool.input_grammar)}
            return replace(tool, parameters=prepare({**tool.parameters, "properties": {INPUT: text}})), []
        return tool, [Relaxation(tool.name, "", "format")]
    field = f"tools[{index}].parameters"
    is_object = tool.parameters.get("type", "object") == "object"
    parameters = {**tool.parameters, "type": "object"}
    if {keyword for keyword, value in parameters.items() if value not in ({}, [])} <= {"type", *ANNOTATIONS}:
        parameters["additionalProperties"] = parameters.get("additionalProperties", False)  # No arguments.
    if tool.strict:
        if not is_object:
            raise refusal("The 'type' in ", field, "must be 'object'.")
        return replace(tool, parameters=enforceable(parameters, field=field)), []
    parameters, lost = relax(parameters)
    places = dict.fromkeys(lost if is_object else [("", "type"), *lost])
    return replace(tool, parameters=parameters), [Relaxation(tool.name, *place) for place in places]
