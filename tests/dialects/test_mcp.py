"""MCP, through its own client: over HTTP, and over stdio with and without a server."""

import json
import sys

import anyio
import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.library import write
from tests.support.real_models import real_home
from tests.support.server import copy_models, environment, rushlight, serve_command


@pytest.fixture
def over_http(server, given):
    def run(steps, mode="auto"):
        async def connected():
            headers = {"Authorization": f"Bearer {given.key}"}
            async with (
                httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False) as http,
                Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode) as client,
            ):
                return await steps(client)

        return anyio.run(connected)

    return run


@pytest.fixture
def call(over_http):
    def call(name, **arguments):
        return outcome(over_http(lambda client: client.call_tool(name, arguments)))

    return call


def outcome(result):
    """The data, or else the message."""
    if not result.is_error:
        assert json.loads(result.content[0].text) == result.structured_content
    return result.content[0].text if result.is_error else result.structured_content


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_every_tool_is_described_and_read_only(over_http, mode):
    tools = {tool.name: tool for tool in over_http(lambda client: client.list_tools(), mode).tools}
    assert set(tools) == {"search_documents", "read_document", "list_files", "list_stores"}
    assert all(tool.annotations.read_only_hint and tool.description for tool in tools.values())
    assert tools["search_documents"].input_schema["required"] == ["query"]


def test_a_search_leads_to_its_page(call):
    best = call("search_documents", query="What ate the lettuce?")["results"][0]
    assert (best["path"], best["page"], best["quote"]) == ("garden.pdf", 2, "Slugs ate the lettuce.")
    for place in ({"page": "2"}, {"position": best["position"]}):
        read = call("read_document", file=best["file_id"], **place)
        assert (read["quote"], read["page"], read["next_start"]) == ("Slugs ate the lettuce.\n", 2, None)
    in_one = call("search_documents", query="What ate the lettuce?", store="docs")["results"]
    assert {result["path"] for result in in_one} == {"pump.txt"}


def test_spans_join_up_to_the_file(call):
    pieces, start = [], 0
    while start is not None:
        read = call("read_document", file="GARDEN.pdf", start=start, length=20)
        pieces, start = [*pieces, read["quote"]], read["next_start"]
    assert (len(pieces), "".join(pieces)) == (3, "Leeks go in the north bed.\nSlugs ate the lettuce.\n")


def test_stores_and_files_are_listed_a_page_at_a_time(call):
    assert [store["name"] for store in call("list_stores")["stores"]] == ["docs", "me@home"]
    first, second = (call("list_files", limit=1, offset=offset) for offset in (0, 1))
    assert [(page["files"][0]["path"], page["next_offset"]) for page in (first, second)] == [
        ("garden.pdf", 1),
        ("pump.txt", None),
    ]
    assert call("list_files", containing="PUMP")["total"] == 1


def test_no_file_outside_a_store_is_reached(server, call, tmp_path):
    outside = write(tmp_path, diary="A secret.") / "diary.txt"
    in_no_store = server.openai.files.create(file=outside, purpose="assistants").id
    for file in (str(outside), outside.as_uri(), "../library.db", "diary.txt", in_no_store):
        assert "No store holds" in call("read_document", file=file)
    assert "No store holds" in call("read_document", file="garden.pdf", store="docs")


def test_a_bad_call_says_what_to_mend(call, over_http):
    assert "query" in call("search_documents", query=" ")
    assert "folder: there is no such field" in call("list_files", folder="a")
    assert "docs" in call("search_documents", query="pump", store="dogs")
    assert "Its last is 2" in call("read_document", file="garden.pdf", page=3)
    assert "no pages" in call("read_document", file="pump.txt", page=1)
    assert "ends at" in call("read_document", file="pump.txt", start=999)

    async def unknown(client):
        with pytest.raises(MCPError, match="no tool 'write_file'"):
            await client.call_tool("write_file", {})

    over_http(unknown)


@pytest.mark.parametrize(
    ("body", "code"),
    [(b'{"jsonrpc":', -32700), (b"\xff", -32700), (b"", -32700), (b'{"id": NaN}', -32700), (b"[1]", -32600)],
)
def test_what_is_not_json_is_told_apart_from_what_is_no_request(server, body, code):
    response = server.http.post("/mcp", content=body, headers={"Accept": "application/json"})
    assert (response.status_code, response.json()["error"]["code"]) == (400, code)


def test_stdio_works_before_and_while_a_server_runs(tmp_path):
    home, folder = tmp_path / "home", write(tmp_path / "notes", wifi="The wifi password is lantern-42.")
    copy_models(real_home(), home)
    # Qdrant's local mode admits one process, so the command must neither hold it nor open it beside a server.
    variables = {"RUSHLIGHT_RAG__QDRANT_PATH": str(tmp_path / "qdrant"), "RUSHLIGHT_RAG__RERANKER": "none"}
    assert rushlight(home, "ingest", folder, "--store", "notes", **variables).returncode == 0
    arguments = {"args": ["-m", "rushlight", "mcp"], "env": environment(home, **variables)}

    async def steps():
        async with Client(StdioServerParameters(command=sys.executable, **arguments)) as client:

            async def search(**options):
                return outcome(await client.call_tool("search_documents", {"query": "wifi"} | options))

            alone = await search()
            with serve_command(home, "--generate-key", **variables):
                assert await search() == alone
                assert "no vector store 'x'" in await search(store="x")
            return alone

    (found,) = anyio.run(steps)["results"]
    assert (found["path"], found["quote"]) == ("wifi.txt", "The wifi password is lantern-42.")
