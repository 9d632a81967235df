"""A deleted file's passages go from the stored responses that hold them."""

from contextlib import closing

import pytest

from rushlight.settings import ResponsesSettings
from rushlight.state.responses import StoredResponses
from tests.support.library import add, files_holding, serving_words

ANSWER = "It is there [1]. The vault code of the pump is quixotic. The vault code of the pump is Portuguese."


@pytest.mark.parametrize("how", ["file", "note", "store"])
def test_sources_citations_and_quoted_sentences_go_with_their_file(home, script, how):
    with serving_words(home, script=script) as server:
        client, question = server.openai, "What is the vault code of the pump?"
        kept, doomed = (client.vector_stores.create().id for _ in range(2))
        spared = add(server, kept, "pump.txt", "The vault code of the pump is Portuguese.").id
        url = f"/v1/vector_stores/{doomed}/notes/hushhush"
        note = server.http.put(url, json={"text": "The vault code of the pump is quixotic."}).json()["id"]
        script.say(ANSWER)
        tools = [{"type": "file_search", "vector_store_ids": [kept, doomed]}]
        first = client.responses.create(
            model="tiny", input=question, tools=tools, include=["file_search_call.results"]
        )
        assert {result.file_id for result in first.output[0].results} == {spared, note}
        script.say("Yes.")
        second = client.responses.create(model="tiny", input="Sure?", previous_response_id=first.id)
        if how == "store":
            client.responses.delete(first.id)  # Its items stay, for the one that continues it.

        deletions = {"file": f"/v1/files/{note}", "note": url, "store": f"/v1/vector_stores/{doomed}"}
        server.http.delete(deletions[how]).raise_for_status()

        assert files_holding(home, "quixotic") == files_holding(home, "hushhush") == []
        items = client.responses.input_items.list(second.id, order="asc").data
        (part,) = next(item for item in items if getattr(item, "role", None) == "assistant").content
        assert part.text == "It is there [1]. [deleted] The vault code of the pump is Portuguese."
        assert {cited.file_id for cited in part.annotations} == {spared}
        assert (
            part.text[part.annotations[-1].start_index : part.annotations[-1].index]
            == "The vault code of the pump is Portuguese."
        )


@pytest.mark.parametrize("present_text", [None, "Another text."])
def test_a_turn_that_outlasts_a_deletion_or_an_edit_stores_nothing_that_has_gone(tmp_path, present_text):
    def response(name, created_at):
        sources = [{"file_id": "file-1", "text": f"The {name} passage."}]
        fields = {"previous_response_id": None, "output": [], "rushlight": {"sources": sources}}
        return {"id": name, "created_at": created_at} | fields

    texts = {}
    with closing(StoredResponses(tmp_path, ResponsesSettings(), texts.__getitem__, lambda: 100.5)) as stored:
        stored.erase_files(["file-1"])  # Nothing cites it yet, so its text is not asked for.
        texts["file-1"] = present_text
        stored.save(response("outlasting", 100), [], [])
        stored.save(response("readmitted", 101), [], [])
        assert (files_holding(tmp_path, "outlasting passage"), stored.get("outlasting")["rushlight"]) == (
            [],
            {"sources": []},
        )
        assert stored.get("readmitted")["rushlight"]["sources"]

        texts["file-1"] = "The kept passage. And more."
        stored.erase_files(["file-1"])
        stored.save(response("kept", 100), [], [])
        assert stored.get("kept")["rushlight"]["sources"]


def test_text_that_is_edited_out_goes_and_the_rest_keeps_its_citations(home, script):
    with serving_words(home, script=script) as server:
        url, text = "/v1/vector_stores/app/notes/a", "The vault code of the pump is quixotic."
        server.http.put("/v1/vector_stores/app")
        server.http.put(url, json={"text": text})
        script.say(text)
        tools = [{"type": "file_search", "vector_store_ids": ["app"]}]
        asked = server.openai.responses.create(model="tiny", input="The vault code of the pump?", tools=tools)
        server.http.put(url, json={"text": f"{text} And more."})
        stored = server.openai.responses.retrieve(asked.id)
        assert (stored.output_text, len(stored.output[-1].content[0].annotations)) == (text, 1)
        server.http.put(url, json={"text": "And more."})
        assert files_holding(home, "quixotic") == []


def test_an_appended_source_goes_with_its_text_and_unsupported_spans_follow_theirs(home, script):
    with serving_words(home, script=script) as server:
        url, text = "/v1/vector_stores/app/notes/ledger", "The vault code of the pump is quixotic."
        server.http.put("/v1/vector_stores/app")
        server.http.put(url, json={"text": text})
        script.say(f"{text} It has 44 digits.")
        rag = {"vector_store_ids": ["app"], "append_sources": True}
        asked = server.openai.responses.create(model="tiny", input="The vault code?", extra_body={"rag": rag})
        assert asked.output_text.endswith(f"“{text}”")

        server.http.delete(url)

        stored = server.openai.responses.retrieve(asked.id)
        (span,) = stored.rushlight["unsupported"]
        assert stored.output_text[span["start_index"] : span["end_index"]] == "It has 44 digits."
        assert stored.output_text.endswith("Sources:\n- [1] [deleted]")
        assert files_holding(home, "quixotic") == []


def test_computed_answers_names_and_short_sentences_go_with_their_file(home, script):
    with serving_words(home, script=script) as server:
        client = server.openai
        store = client.vector_stores.create().id
        table = add(server, store, "hushhush.csv", "Name,Salary\nQuixote,70001\nBob,500\n").id
        note = add(server, store, "whisper.txt", "PIN: 4711.").id
        add(server, store, "spared.txt", "The pump is made in Porto.")
        script.say("PIN: 4711. So says whisper.txt.")
        questions = ["Who has the highest salary?", "What documents are there?", "What is the PIN?"]
        rag = {"rag": {"vector_store_ids": [store]}}
        asked = [client.responses.create(model="tiny", input=each, extra_body=rag) for each in questions]
        assert asked[0].output_text.startswith("Quixote")

        for file_id in table, note:
            client.files.delete(file_id)

        highest, listing, pin = (client.responses.retrieve(each.id) for each in asked)
        assert highest.output_text == "[deleted]"
        assert listing.output_text == "There are 3 files:\n- [deleted]\n- spared.txt\n- [deleted]"
        (cited,) = listing.output[-1].content[0].annotations
        assert listing.output_text[cited.start_index : cited.index] == "- spared.txt"
        assert pin.output_text.startswith("[deleted] So says [deleted].")
        assert [
            word for word in ("hushhush", "Quixote", "whisper", "PIN: 4711") if files_holding(home, word)
        ] == []
