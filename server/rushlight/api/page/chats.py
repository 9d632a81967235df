"""/v1/chats: the page's conversations. It asks through chat completions, and keeps each turn here."""

from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import JSONResponse
from pydantic import ConfigDict, Field, StringConstraints

from rushlight.api.http.body import Strict, Wire, json_router
from rushlight.state.chats.kept import KeptChats

_Id = Annotated[str, Path(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
_Index = Annotated[int, Field(ge=0, lt=2**53)]


class _Kept(Wire):
    """Drops an unknown key: it might hold a file's text where erasing would not look."""

    model_config = ConfigDict(extra="ignore")


class KeptRegion(_Kept):
    page: int
    box: list[float] = Field(min_length=4, max_length=4)


class _Placed(_Kept):
    title: str
    url: str = ""
    file_id: str = ""
    path: str | None = None
    heading: str | None = None
    page: int | None = None
    ocr: bool = False
    regions: list[KeptRegion] = []


class KeptSource(_Placed):
    number: int
    text: str


class KeptCitation(_Placed):
    start_index: _Index
    end_index: _Index
    source: int
    quote: str
    method: str


class KeptDoubt(_Kept):
    start_index: _Index
    end_index: _Index
    reason: str


class KeptReport(_Kept):
    stop_reason: str = ""
    cut_short: bool = False
    tokens_per_second: float | None = None
    ttft_ms: float | None = None
    messages_dropped: int = 0
    characters_cut: int = 0
    files_pending: int = 0
    retrieval_error: str | None = None
    no_documents: bool = False
    sources_erased: int = 0


class KeptAbout(_Kept):
    """The store that was asked, and the file or folder in it."""

    store: str
    path: str | None = None
    file_id: str | None = None


class KeptTurn(_Kept):
    question: str = Field(min_length=1)
    about: KeptAbout | None = None
    model: str | None = None
    state: Literal["asked", "answered", "stopped", "failed"] = "asked"
    problem: str | None = None
    created: _Index = Field(0, description="The completion's own.")
    answer: str = ""
    reasoning: str = ""
    citations: list[KeptCitation] = Field([], max_length=10_000)
    unsupported: list[KeptDoubt] = Field([], max_length=10_000)
    sources: list[KeptSource] = Field([], max_length=10_000)
    report: KeptReport = KeptReport()
    drops_later: bool = Field(False, exclude=True, description="Ends the conversation at this turn.")


class Renaming(Strict):
    title: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=256)]


def chats_router(chats: KeptChats) -> APIRouter:
    router = json_router()

    @router.get("/chats")
    def list_chats(
        query: Annotated[str, Query(max_length=256)] = "",
        limit: Annotated[int, Query(ge=1, le=10_000)] = 50,
        offset: Annotated[int, Query(ge=0, lt=2**53)] = 0,
    ) -> Response:
        found = chats.search(query, limit + 1, offset)
        return JSONResponse({"object": "list", "data": found[:limit], "has_more": len(found) > limit})

    @router.get("/chats/{chat_id}")
    def get_chat(chat_id: _Id) -> Response:
        return JSONResponse(chats.get(chat_id))

    @router.post("/chats/{chat_id}")
    def rename_chat(chat_id: _Id, body: Renaming) -> Response:
        chats.rename(chat_id, body.title)
        return JSONResponse(chats.get(chat_id))

    @router.delete("/chats/{chat_id}")
    def delete_chat(chat_id: _Id) -> Response:
        chats.delete(chat_id)
        return JSONResponse({"id": chat_id, "object": "chat", "deleted": True})

    @router.put("/chats/{chat_id}/turns/{turn_id}")
    def put_turn(chat_id: _Id, turn_id: _Id, body: KeptTurn) -> Response:
        chats.put_turn(chat_id, {"id": turn_id, **body.model_dump()}, drops_later=body.drops_later)
        return JSONResponse(chats.get(chat_id))

    @router.delete("/chats/{chat_id}/turns/{turn_id}")
    def delete_turn(chat_id: _Id, turn_id: _Id) -> Response:
        chats.delete_turn(chat_id, turn_id)
        return JSONResponse({"id": turn_id, "object": "chat.turn", "deleted": True})

    return router
