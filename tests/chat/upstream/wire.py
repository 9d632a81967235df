"""What a mock of an OpenAI-compatible server sends."""

import json

import httpx

UPSTREAM = "http://upstream.test/v1"


def piece(finish_reason=None, index=0, **delta):
    return {"choices": [{"index": index, "delta": delta, "finish_reason": finish_reason}]}


def stream(*chunks):
    lines = "".join(f"data: {json.dumps(chunk, ensure_ascii=False)}\r\n\r\n" for chunk in chunks)
    return httpx.Response(200, text=f": comment\r\n\r\n{lines}data: [DONE]\r\n\r\n")


def sent(route):
    return [json.loads(call.request.content) for call in route.calls]
