"""A function tool as chat completions and Ollama both write it."""

from typing import Any

from rushlight.api.common.fields import ToolName, invalid, unsupported
from rushlight.api.http.body import Wire
from rushlight.chat.turn import Tool


class Function(Wire):
    name: ToolName
    description: str = ""
    parameters: dict[str, Any] = {"type": "object", "properties": {}}
    strict: bool = False


class ChatTool(Wire):
    type: str = "function"
    function: Function | None = None

    def to_tool(self, param: str) -> Tool:
        if self.type != "function":
            raise unsupported(f"{param}.type", f"Only function tools can be used, not {self.type!r}.")
        if self.function is None:
            raise invalid(f"{param}.function", "a function tool needs one")
        function = self.function
        return Tool(function.name, function.description, function.parameters, function.strict)
