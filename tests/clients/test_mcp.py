import os
from contextlib import asynccontextmanager

import cases
import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


@asynccontextmanager
async def connected(base_url):
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=120) as http,
        Client(streamable_http_client(base_url.replace("/v1", "/mcp"), http_client=http)) as client,
    ):
        yield client


async def test_citations(base_url, store):
    async with connected(base_url) as client:
        found = await client.call_tool("search_documents", {"query": cases.WARRANTY})
        best = found.structured_content["results"][0]
        read = await client.call_tool("read_document", {"file": best["path"], "store": store})
    assert (best["path"], best["quote"]) == ("warranty.txt", cases.DOCUMENT)
    assert read.structured_content["quote"].strip() == cases.DOCUMENT


async def test_errors(base_url, store):
    async with connected(base_url) as client:
        result = await client.call_tool("search_documents", {"query": "pump", "store": "no-such-store"})
    assert result.is_error
    assert store in result.content[0].text
