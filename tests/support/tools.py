"""Tools, schemas and tool loops, as a client sends them."""

ASK = [{"role": "user", "content": "Is it raining in Oslo?"}]


def function(name, description="", /, **properties):
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


def named(name):
    return {"type": "function", "function": {"name": name}}


def json_schema(schema):
    return {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}


def with_results(messages, reply, *results):
    """Replays the SDK's own message object, as its users do."""
    calls = zip(reply.tool_calls, results, strict=True)
    return [*messages, reply, *({"role": "tool", "tool_call_id": c.id, "content": text} for c, text in calls)]
