"""Posts to /v1/responses, and holds every body and event to the SDK's types and to the rules of a stream."""

import copy
import json

from openai.types.responses import Response, ResponseItemList, ResponseStreamEvent
from pydantic import TypeAdapter

from tests.support.server import frames

_EVENT = TypeAdapter(ResponseStreamEvent)

WEATHER = {
    "type": "function",
    "name": "get_weather",
    "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
}


def calls_for(*cities):
    calls = [{"name": "get_weather", "arguments": {"city": city}} for city in cities]
    return f"<tool_call>{json.dumps(calls)}</tool_call>"


def post(server, base="/v1", **body):
    return server.http.post(f"{base}/responses", json={"model": "tiny", "input": "Hello"} | body)


def valid(reply):
    assert reply.status_code == 200, reply.text
    Response.model_validate_json(reply.text, strict=True)
    return reply.json()


def create(server, *, stream=False, **body):
    return events(server, **body)[-1]["response"] if stream else valid(post(server, **body))


def events(server, **body):
    reply = post(server, stream=True, **body)
    assert reply.status_code == 200, reply.text
    sent = frames(reply)
    for event in sent:
        _EVENT.validate_json(json.dumps(event), strict=True)
    names = [line[7:] for line in reply.text.split("\n") if line.startswith("event: ")]
    assert names == [event["type"] for event in sent]
    assert names[0] == "response.created"
    assert [event["sequence_number"] for event in sent] == list(range(len(sent)))
    if names[-1] != "error":
        assert _replayed(sent) == sent[-1]["response"]["output"]
    return sent


def _replayed(sent):
    """The output as a client builds it. Each `done` event must repeat what the deltas made."""
    output = []
    for event in copy.deepcopy(sent):
        kind = event["type"].removeprefix("response.")
        if kind == "in_progress":
            assert event["response"]["output"] == output
        elif kind == "output_item.added":
            assert event["output_index"] == len(output)
            output.append(event["item"])
        elif kind == "output_item.done":
            item = output[event["output_index"]]
            item |= {key: event["item"][key] for key in ("status", "queries", "results") if key in item}
            assert item == event["item"]
        elif "item_id" in event:
            item = output[event["output_index"]]
            assert (item["id"], item["status"]) == (event["item_id"], "in_progress")
            _apply(kind, event, item)
    return output


def _apply(kind, event, item):
    parts = item.get("summary" if "summary_index" in event else "content")
    key = next((key for key in ("arguments", "input") if key in item), "text")
    holder = parts and parts[-1] if key == "text" else item
    if kind.endswith("part.added"):
        parts.append(event["part"])
    elif kind.endswith("part.done"):
        assert holder == event["part"]
    elif kind.endswith("annotation.added"):
        holder["annotations"].insert(event["annotation_index"], event["annotation"])
    elif kind.endswith(".delta"):
        holder[key] += event["delta"]
        holder.get("logprobs", []).extend(event.get("logprobs", []))
    elif kind.endswith(".done"):
        assert holder[key] == event[key]


def input_items(server, response_id, **query):
    reply = server.http.get(f"/v1/responses/{response_id}/input_items", params={"order": "asc"} | query)
    assert reply.status_code == 200, reply.text
    ResponseItemList.model_validate_json(reply.text, strict=True)
    return reply.json()["data"]


def kinds(response):
    return [item["type"] for item in response["output"]]


def text_of(response):
    (message,) = [item for item in response["output"] if item["type"] == "message"]
    return message["content"][0]["text"]
