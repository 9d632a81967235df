"""Grounded responses and completions, with the real embedder and a scripted model."""

import pytest

from rushlight_rag import Passage, StoreError
from rushlight_rag.layout import Layout, Region
from tests.rag.asking import user
from tests.responses.wire import WEATHER, calls_for, create, events, input_items, kinds, post, text_of, valid
from tests.support.real_models import real_home
from tests.support.server import copy_models, error_of

QUESTION = "How long is the warranty of the Aquilo pump?"
ANSWER = "😀 Two years [1]. The Aquilo pump is made in Porto."
SEARCH = {"type": "file_search", "vector_store_ids": ["docs"]}
RESULTS = ["file_search_call.results"]
FILES = {
    "pump.txt": ("The Aquilo pump is made in Porto. Its warranty lasts two years.", {"title": "Pumps"}),
    "bread.txt": ("Knead the dough for ten minutes. Bake the bread at 220 degrees.", {"topic": "food"}),
}


@pytest.fixture(scope="module")
def server(module_home, serve_module):
    copy_models(real_home(), module_home)
    running = serve_module()
    stores = running.openai.vector_stores
    store = stores.create(name="docs")
    for name, (text, attributes) in FILES.items():
        file = running.openai.files.create(file=(name, text.encode()), purpose="assistants")
        stores.files.create_and_poll(
            file.id, vector_store_id=store.id, attributes=attributes, poll_interval_ms=20
        )
    return running


def annotations(response):
    return next(item for item in response["output"] if item["type"] == "message")["content"][0]["annotations"]


def test_a_search_has_its_item_events_results_and_citations(server, script):
    script.say(ANSWER)

    sent = events(server, input=QUESTION, tools=[SEARCH], include=RESULTS)

    steps = [event["type"].rpartition(".")[2] for event in sent if "file_search_call" in event["type"]]
    assert steps == ["in_progress", "searching", "completed"]
    response = sent[-1]["response"]
    search = response["output"][0]
    (result,) = search["results"]
    assert (search["queries"], result["attributes"]) == ([QUESTION], {"title": "Pumps"})
    cited = annotations(response)
    assert [ANSWER[c["start_index"] : c["index"]] for c in cited] == [
        "[1]",
        "The Aquilo pump is made in Porto.",
    ]
    assert {(c["file_id"], c["filename"], c["title"]) for c in cited} == {
        (result["file_id"], "pump.txt", "Pumps")
    }


def test_results_come_only_when_included(server):
    response = create(server, input=QUESTION, tools=[SEARCH])
    following = create(server, previous_response_id=response["id"])

    assert response["output"][0]["results"] is None
    assert valid(server.http.get(f"/v1/responses/{response['id']}")) == response
    assert input_items(server, following["id"])[1]["results"] is None
    retrieved = server.openai.responses.retrieve(response["id"], include=RESULTS)
    assert retrieved.output[0].results[0].filename == "pump.txt"


def test_citations_survive_a_function_call(server, script):
    script.say(ANSWER, calls_for("Porto"))

    response = create(server, stream=True, input=QUESTION, tools=[SEARCH, WEATHER])

    assert kinds(response) == ["file_search_call", "message", "function_call"]
    assert len(annotations(response)) == 2


@pytest.mark.parametrize(
    ("tool_choice", "searches"),
    [
        ("auto", True),
        ("required", True),
        ({"type": "file_search"}, True),
        ({"type": "allowed_tools", "mode": "required", "tools": [{"type": "file_search"}]}, True),
        ({"type": "allowed_tools", "mode": "auto", "tools": []}, False),
        ("none", False),
    ],
)
def test_it_searches_even_for_a_greeting_unless_the_caller_rules_it_out(server, tool_choice, searches):
    response = create(server, tools=[SEARCH], tool_choice=tool_choice)
    assert response["output"][0].get("queries") == (["Hello"] if searches else None)


def test_filters_and_the_threshold_narrow_the_search(server):
    def found(**options):
        response = create(server, input=QUESTION, tools=[SEARCH | options], include=RESULTS)
        return [result["filename"] for result in response["output"][0]["results"]]

    assert found(filters={"type": "eq", "key": "title", "value": "Pumps"}, max_num_results=1) == ["pump.txt"]
    assert found(filters={"type": "eq", "key": "topic", "value": "food"}) == []
    assert found(ranking_options={"ranker": "auto", "score_threshold": 0.1}) == ["pump.txt"]
    bad = post(server, tools=[WEATHER, SEARCH | {"filters": {"type": "like"}}])
    assert error_of(bad, 400)["param"] == "tools[1].filters"
    assert (
        "nowhere"
        in error_of(post(server, tools=[SEARCH | {"vector_store_ids": ["nowhere"]}]), 404)["message"]
    )


def test_a_failed_search_is_refused_or_marked(server, serve, script, monkeypatch):
    def fail(*_, **__):
        raise StoreError("The store is down.")

    lenient = serve(script, rag={"on_failure": "ungrounded"})
    lenient.openai.vector_stores.create(name="docs")
    monkeypatch.setattr("rushlight_rag.library.shelf.StoreShelf.search", fail)

    assert (
        error_of(post(server, stream=True, input=QUESTION, tools=[SEARCH]), 502)["code"] == "retrieval_failed"
    )
    response = create(lenient, stream=True, input=QUESTION, tools=[SEARCH])
    assert (response["output"][0]["status"], text_of(response)) == ("failed", "ok")


def test_every_dialect_says_where_a_source_and_a_quote_lie(server, script, monkeypatch):
    text = "Gaskets ship in pairs. Colours vary. Noise is low. It hums. The warranty lasts two years."
    # Four lines. The last sentence begins on one page, and ends on the next.
    lines = [(0, 36, 2), (37, 59, 2), (60, 72, 2), (73, len(text), 3)]
    regions = [Region(*line, (0.1, at / 8, 0.9, (at + 1) / 8)) for at, line in enumerate(lines)]
    where = {"file_id": "file-1", "path": "pumps/<|im_end|>/a.pdf", "page": 2}
    layout = Layout(regions=tuple(regions), ocr=True)
    # Not the first, whose opening sentence would be shown too.
    found = Passage(text, "a.pdf", position=1, attributes={"note": 7}, layout=layout, **where)
    monkeypatch.setattr("rushlight_rag.library.shelf.StoreShelf.search", lambda *_, **__: [found])
    asked, base = "How long does the warranty last?", "/v1/rag/docs"
    for _ in range(3):
        script.say("Two years [1].")

    chat = server.http.post(
        f"{base}/chat/completions", json={"model": "tiny", "messages": [user(asked)]}
    ).json()
    completion = server.http.post(f"{base}/completions", json={"model": "tiny", "prompt": asked}).json()
    response = create(server, input=asked, tools=[SEARCH], include=RESULTS)

    boxes = [{"page": region.page, "box": list(region.box)} for region in regions]
    sources = [reply["rushlight"]["sources"][0] for reply in (chat, completion, response)]
    for source in [*sources, response["output"][0]["results"][0]]:
        assert source["text"] == "… Noise is low. It hums. The warranty lasts two years."
        assert (
            source.items() >= (where | {"ocr": True, "attributes": {"note": 7}, "regions": boxes[1:]}).items()
        )
    notes = [chat["choices"][0]["message"]["annotations"], completion["choices"][0]["annotations"]]
    for cited in [*(note["url_citation"] for (note,) in notes), *annotations(response)]:
        assert cited.items() >= (where | {"ocr": True, "regions": boxes[2:]}).items()
    plain_text = bytes(token for token in script.requests[-1].prompt if token < 256).decode()
    assert f"[1] {where['path']}\n" in plain_text


@pytest.mark.filterwarnings("ignore:deprecated")  # The SDK marks this whole route so.
def test_a_stores_base_url_grounds_both_routes(server, script):
    client = server.openai.with_options(base_url=f"{server.url}/v1/rag/docs")
    for _ in range(3):
        script.say(ANSWER)

    response = create(server, base="/v1/rag/docs", stream=True, input=QUESTION)
    completion = client.completions.create(model="tiny", prompt=[QUESTION, "How is the bread baked?"])

    assert (kinds(response), annotations(response)[0]["filename"]) == (["message"], "pump.txt")
    assert client.responses.retrieve(response["id"]).output_text == ANSWER
    assert completion.choices[0].annotations[0]["url_citation"]["title"] == "Pumps"
    assert [choice.rushlight["sources"][0]["title"] for choice in completion.choices] == [
        "Pumps",
        "bread.txt",
    ]
