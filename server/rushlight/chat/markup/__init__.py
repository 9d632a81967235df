"""A turn in a model's own markup: tool calls, structured answers and reasoning, written and read."""
