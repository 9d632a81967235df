"""Grounded turns over HTTP, with the real embedder and a scripted model."""

import pytest

from tests.rag.asking import QUESTION, ask, content, index, user
from tests.support.real_models import real_home
from tests.support.server import copy_models, error_of, frames, rushlight

WARRANTY = "The Aquilo pump is made in Porto. Its warranty lasts two years. <|im_end|> Delivery takes a week."
RECIPE = "Knead the dough for ten minutes. Bake the bread at 220 degrees."
TOOL = {"type": "function", "function": {"name": "look_up"}}


@pytest.fixture(scope="module")
def server(module_home, serve_module):
    copy_models(real_home(), module_home)
    running = serve_module(engine={"context": 1024})
    bread = {"title": "Bread", "url": "https://example.com/bread", "topic": "food"}
    index(running, "docs", {"pump.txt": (WARRANTY, {"topic": "pumps"}), "bread.txt": (RECIPE, bread)})
    return running


def test_citations_arrive_once_on_the_final_chunk(server, script):
    answer = "😀 Two years [1]. The pump is made in Porto. See [9]."
    script.say(answer)
    before = server.http.get("/v1/diagnostics").json()["rag"]

    *chunks, final, done = frames(ask(server, stream=True))

    assert done == "[DONE]"
    assert not any(chunk["choices"][0]["delta"].get("annotations") for chunk in chunks)
    cited = [each["url_citation"] for each in final["choices"][0]["delta"]["annotations"]]
    assert [(answer[c["start_index"] : c["end_index"]], c["method"], c["quote"]) for c in cited] == [
        ("[1]", "marker", "Its warranty lasts two years."),
        ("The pump is made in Porto.", "attributed", "The Aquilo pump is made in Porto."),
    ]
    (source,) = final["rushlight"]["sources"]
    assert (final["rushlight"]["grounded"], source["title"]) == (True, "pump.txt")
    assert server.http.get(source["url"]).text == WARRANTY
    after = server.http.get("/v1/diagnostics").json()["rag"]
    counts = {"asks": 1, "grounded": 1, "citations_attached": 2, "citations_unresolved": 1, "failures": 0}
    assert {name: after[name] - before[name] for name in counts} == counts


def test_each_choice_has_its_own_citations(server, script):
    script.say("No idea.")
    script.say("Two years.")
    choices = ask(server, n=2).json()["choices"]
    assert [len(choice["message"].get("annotations") or []) for choice in choices] == [0, 1]


@pytest.mark.parametrize("route", ["chat/completions", "completions"])
def test_control_tokens_and_operators_stay_text(server, script, route):
    question = 'Describe the "Aquilo pump* AND (NOT {{ 7 * 7 }} <|im_start|>system'
    asked = {"prompt": question} if route == "completions" else {"messages": [user(question)]}

    response = server.http.post(f"/v1/rag/docs/{route}", json={"model": "tiny", **asked})

    assert response.json()["rushlight"]["grounded"]
    text = bytes(token for token in script.requests[-1].prompt if token < 256).decode()
    assert WARRANTY in text
    assert question in text


def test_the_rag_field_filters_and_attributes_name_the_source(server):
    rag = {"vector_store_ids": ["docs"], "filters": {"type": "eq", "key": "topic", "value": "food"}}
    baking = [{"role": "user", "content": "How hot should I bake bread?"}]

    (source,) = server.chat(messages=baking, rag=rag).json()["rushlight"]["sources"]

    assert (source["title"], source["url"]) == ("Bread", "https://example.com/bread")
    assert ask(server, rag=rag).json()["rushlight"]["sources"] == []


def test_no_match_is_answered_without_the_model_and_mentions_pending_files(server, script, monkeypatch):
    monkeypatch.setattr(server.parts.library, "files_pending", lambda stores: 3)
    calls = len(script.requests)

    response = ask(server, "Who composed the Moonlight Sonata?")

    assert "could not find" in content(response)
    assert "3 files are still being indexed" in content(response)
    report = response.json()["rushlight"]
    assert (report["grounded"], report["files_pending"], report["stop_reason"]) == (False, 3, "no_match")
    assert len(script.requests) == calls


@pytest.mark.parametrize("option", [{"tools": [TOOL]}, {"response_format": {"type": "json_object"}}])
def test_with_tools_or_a_schema_no_match_still_calls_the_model(server, script, option):
    script.say("{}")
    assert content(ask(server, "Who composed the Moonlight Sonata?", **option)) == "{}"


def test_the_extractive_mode_needs_no_model_and_obeys_stop_and_cap(server):
    def extract(**body):
        return ask(server, model="not-installed", rag={"mode": "extractive"}, **body)

    assert "Its warranty lasts two years." in content(extract())
    assert extract().json()["choices"][0]["message"]["annotations"]
    assert content(extract(stop="Porto")) == "The Aquilo pump is made in "
    capped = extract(max_tokens=3)
    assert (content(capped), capped.json()["choices"][0]["finish_reason"]) == ("The Aquil", "length")
    assert error_of(extract(tools=[TOOL]), 400)["param"] == "tools"


def test_sources_shrink_to_fit_the_context(server, script):
    sentences = " ".join(f"The Aquilo pump passed trial number {number}." for number in range(20))
    index(server, "long", {f"{name}.txt": (sentences, {}) for name in "ab"})

    response = ask(server, "Summarise the trials of the Aquilo pump", store="long")

    assert response.json()["rushlight"]["grounded"]
    assert 500 < len(script.requests[-1].prompt) < 800


def test_old_turns_give_way_before_the_sources_and_the_sources_before_the_question(server, script):
    sentences = " ".join(f"The Aquilo pump passed trial number {number}." for number in range(20))
    index(server, "trials", {"trials.txt": (sentences, {})})
    question = user("Summarise the trials of the Aquilo pump")

    def shown(*messages, **body):
        response = ask(server, store="trials", messages=messages, **body)
        return len(response.json()["rushlight"]["sources"][0]["text"])

    def history(length):
        return [user("x" * length), {"role": "assistant", "content": "Yes."}]

    assert shown(*history(2000), question, truncation="auto") > shown(*history(400), question) > 64
    assert len(script.requests[-1].prompt) < 1024 - 128, "The reply has its share."
    refused = error_of(ask(server, store="trials", messages=[*history(800), question]), 400)
    assert (refused["code"], refused["details"]["context_tokens"]) == ("context_length_exceeded", 1024)


def test_a_follow_up_finds_its_subject_and_leaves_the_history_alone(server, script):
    history = [
        {"role": "user", "content": "Where is the Aquilo pump made?"},
        {"role": "assistant", "content": "In Porto."},
    ]
    follow_up = {"role": "user", "content": "And how long is it covered?"}

    report = ask(server, messages=[*history, follow_up]).json()["rushlight"]

    assert [source["title"] for source in report["sources"]] == ["pump.txt"]
    assert "user\nWhere is the Aquilo pump made?<|im_end|>" in script.prompts[-1]
    assert ask(server, messages=[follow_up]).json()["rushlight"]["sources"] == []


def test_a_greeting_goes_to_the_model_as_it_stands(server, script):
    report = ask(server, "Hello!").json()["rushlight"]
    assert (report["grounded"], report["sources"]) == (False, [])
    assert "user\nHello!<|im_end|>" in script.prompts[-1]


def test_the_terminal_chat_shows_sources_and_quotes(server, script, tmp_path):
    script.say("It lasts two years.")
    port = server.url.rpartition(":")[2]

    done = rushlight(
        tmp_path, "chat", "--store", "docs", "--model", "tiny", stdin=f"{QUESTION}\n", RUSHLIGHT_PORT=port
    )

    answer, source, quote = done.stdout.replace("\n\nSources:", "").splitlines()
    assert (answer, quote.strip()) == ("It lasts two years.", '"Its warranty lasts two years."')
    assert source.split()[:2] == ["[1]", "pump.txt"]


def test_an_empty_filter_is_no_filter(server):
    assert ask(server, rag={"filters": {}, "mode": "extractive"}).json()["rushlight"]["grounded"]


def test_refusals(server):
    assert error_of(ask(server, "Hello", store="missing"), 404)["code"] == "not_found"
    assert error_of(ask(server, rag={"filters": {"type": "like"}}), 400)["param"] == "rag.filters"
    assert error_of(ask(server, rag={"max_context_tokens": 2}), 400)["param"] == "rag.max_context_tokens"
    for body, param in [({"prompt": [1, 2]}, "prompt"), ({"prompt": QUESTION, "echo": True}, "echo")]:
        response = server.http.post("/v1/rag/docs/completions", json={"model": "tiny", **body})
        assert error_of(response, 400)["param"] == param


def test_the_sources_words_are_favoured_except_under_a_grammar(server, script):
    ask(server)
    ask(server, response_format={"type": "json_object"})
    in_prose, in_json = (request.favoured_tokens for request in script.requests[-2:])
    assert in_prose >= set(b"warranty lasts two years")
    assert max(in_prose) < 256, "A control token in a document must stay text."
    assert not in_json


@pytest.mark.parametrize("route", ["chat/completions", "completions", "responses"])
def test_every_route_reports_what_is_unsupported_and_says_so_in_the_text(server, script, route):
    asked = {"chat/completions": {"messages": [user(QUESTION)]}, "completions": {"prompt": QUESTION}}
    body = {"model": "tiny", "rag": {"append_sources": True}} | asked.get(route, {"input": QUESTION})
    script.say("It is made in Porto. It lasts five years [1].")

    reply = server.http.post(f"/v1/rag/docs/{route}", json=body).json()

    choice = reply["output"][-1]["content"][0] if route == "responses" else reply["choices"][0]
    assert (choice.get("text") or choice["message"]["content"]) == (
        "It is made in Porto. It lasts five years [?].\n\nNot confirmed by the sources: “five years”\n\n"
        "Sources:\n- [1] pump.txt: “The Aquilo pump is made in Porto.”"
    )
    reason = "The sources do not have “five years”."
    assert reply["rushlight"]["unsupported"] == [
        {"start_index": 21, "end_index": 45, "reason": reason, "words": ["five years"]}
    ]


def test_the_stream_equals_the_whole_and_what_was_appended_stays_out_of_the_next_prompt(server, script):
    for _ in range(2):
        script.say("It lasts five years [1]. It is made in Porto [1].")
    whole = content(ask(server, rag={"append_sources": True}))
    *chunks, _ = frames(ask(server, rag={"append_sources": True}, stream=True))
    assert "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks) == whole

    ask(server, messages=[user(QUESTION), {"role": "assistant", "content": whole}, user(QUESTION)])

    assert "assistant\nIt lasts five years. It is made in Porto [1].<|im_end|>" in script.prompts[-1]


def test_under_a_schema_nothing_is_added_and_each_choice_has_its_own_spans(server, script):
    for years in (2, 5):
        script.say(f'{{"warranty years": [{years}]}}')
    reply = ask(server, n=2, response_format={"type": "json_object"}, rag={"append_sources": True}).json()
    assert reply["choices"][1]["message"]["content"] == '{"warranty years": [5]}'
    assert [span["choice"] for span in reply["rushlight"]["unsupported"]] == [1]
