"""`rushlight mcp`"""

from contextlib import closing, suppress
from threading import Lock
from typing import TYPE_CHECKING, Any

from rushlight.cli.logs import configure_logging
from rushlight.cli.options import Config
from rushlight.cli.running import connect, find_announced
from rushlight.configuration import load_settings
from rushlight.errors import RushlightError

if TYPE_CHECKING:
    from rushlight.api.mcp.tools import Tool
    from rushlight.device.occupancy import Address


def mcp(config: Config = None) -> None:
    """Let an MCP client search and read your documents, over stdin and stdout. It needs no server."""
    import asyncio

    import httpx

    from rushlight.api.mcp.server import serve_stdio
    from rushlight.cli.documents.library import own_encoders, own_library

    settings, one_at_a_time = load_settings(config), Lock()
    configure_logging(settings)

    def run(name: str, tool: "Tool") -> dict[str, Any]:
        """A client keeps this process for days, so each call looks for a server anew, and holds no store."""
        if address := find_announced(settings):
            with suppress(httpx.TransportError):
                return _ask(address, name, tool)
        with one_at_a_time, own_library(settings, encoders) as library:
            return tool.run(library, None)

    with closing(own_encoders(settings)) as encoders:
        asyncio.run(serve_stdio(run))


def _ask(address: "Address", name: str, tool: "Tool") -> dict[str, Any]:
    """The server's settings may say where the stores are, and it has their embedders loaded."""
    call = {"name": name, "arguments": tool.model_dump()}
    with connect(address) as server:
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        reply = server.post("/mcp", json=request, headers={"accept": "application/json"}).json()
    if "error" in reply:
        raise RushlightError("not_ready", f"The running server refused: {reply['error']['message']}")
    if reply["result"].get("isError"):
        raise RushlightError("invalid_request", reply["result"]["content"][0]["text"])
    result: dict[str, Any] = reply["result"]["structuredContent"]
    return result
