"""Which files there are, and which mention something, comes from the index and not from a few passages."""

import pytest

from tests.rag import asking
from tests.support.embedder import WordEmbedder
from tests.support.library import add, ingest, open_library, serving_words, write
from tests.support.scripted import Script
from tests.whole.conftest import Asker

MINUTES = {
    f"minutes-{n:02}.txt": (f"Meeting {n} began. The boiler was discussed.", {"n": n}) for n in range(12)
}


@pytest.fixture(scope="module")
def ask(asker):
    others = {"visa.md": "For a visa you need these documents: a passport and a photo.", "blank.txt": ""}
    return asker(MINUTES | others | {"rota.csv": "Day,Name\nMonday,Quill\nTuesday,Vane"})


def names(answer):
    return [line[2:].split()[0] for line in answer.splitlines() if line.startswith("- ")]


@pytest.mark.parametrize(
    "question",
    [
        "What documents are there?",
        "Which files do you have access to?",
        "list all the files",
        "How many documents are in the store?",
        "Welche Dokumente gibt es?",
        "你有哪些文件？",
    ],
)
def test_the_list_has_every_file(ask, question):
    answer = ask(question)
    assert answer.startswith("There are 15 files:\n- blank.txt (not read. ")
    assert names(answer) == ["blank.txt", *MINUTES, "rota.csv", "visa.md"]


def test_the_list_can_be_narrowed(ask):
    assert names(ask("Which spreadsheets are there?")) == ["rota.csv"]
    assert names(ask("Which files could not be read?")) == ["blank.txt"]
    assert names(ask("What files are there?", where={"type": "lt", "key": "n", "value": 2})) == [*MINUTES][:2]


@pytest.mark.parametrize(
    "question",
    [
        "Which files mention the boiler?",
        "Which documents talk about boilers?",
        "In which files does the word boiler appear?",
        "Where is the boiler mentioned?",
        "Which minutes mention the boiler?",
        "Is the boiler mentioned in any document?",
        "Welche Dateien erwähnen boiler?",
    ],
)
def test_every_file_that_mentions_it_is_named_and_cited(ask, question):
    answer = ask.answer(question)
    assert names(answer.text) == list(MINUTES)
    cited = [(answer.text[c.start_index : c.end_index], c.source.title, c.quote) for c in answer.citations]
    assert cited == [(f"- {name}", name, "The boiler was discussed.") for name in MINUTES]


def test_alternatives_filters_and_the_budget(ask):
    assert names(ask("Which files mention Quill or passport?")) == ["rota.csv", "visa.md"]
    assert names(ask("Which files mention the boiler?", where={"type": "eq", "key": "n", "value": 3})) == [
        "minutes-03.txt"
    ]
    tight = ask.prepare("Which files mention the boiler?", max_context_tokens=60)
    assert (names(tight.fixed_answer), 0 < tight.context_tokens <= 60, tight.note) == (
        list(MINUTES),
        True,
        "",
    )
    assert (
        "only a part"
        in ask.prepare("Which files mention the boiler?", max_context_tokens=60, must_call_model=True).note
    )


def test_no_mention_is_said_plainly_with_what_could_not_be_searched(ask):
    assert ask("Which files mention zeppelins?").split("\n\n") == [
        "None of the 14 files mentions “zeppelins”.",
        "It may also be in 1 file that could not be read.",
    ]


@pytest.mark.parametrize(
    "question", ["What documents do I need for a visa?", "Which documents must a visa include?"]
)
def test_a_question_that_only_has_the_word_documents_is_searched(ask, question):
    prepared = ask.prepare(question)
    assert (prepared.fixed_answer, prepared.sources[0].title) == (None, "visa.md")


def test_over_http(home):
    script = Script()
    with serving_words(home, script=script) as server:
        store = server.openai.vector_stores.create(name="docs").id
        add(server, store, "hours.csv", "Team,Hours\nRed,5\nRed,7\nBlue,1", attributes={"kind": "sheet"})
        gone = add(server, store, "gone.txt", "Soon deleted.")
        server.openai.files.delete(gone.id)

        assert (
            asking.content(asking.ask(server, "Which documents do you have?"))
            == "There is 1 file:\n- hours.csv"
        )
        reply = asking.ask(server, "What are the total hours?").json()
        (cited,) = reply["choices"][0]["message"]["annotations"]
        assert (cited["url_citation"]["method"], reply["rushlight"]["stop_reason"]) == (
            "computed",
            "computed",
        )
        assert reply["rushlight"]["sources"][0]["attributes"] == {"kind": "sheet"}
        capped = asking.ask(server, "What are the total hours?", max_tokens=10).json()["choices"][0][
            "message"
        ]
        assert capped["annotations"][0]["url_citation"]["end_index"] == len(capped["content"])
        assert script.requests == []

        script.say('{"hours": 13}')
        as_json = asking.ask(server, "What are the total hours?", response_format={"type": "json_object"})
        assert (asking.content(as_json), "Hours is 13" in script.prompts[-1]) == ('{"hours": 13}', True)


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    folder, far = (
        tmp_path_factory.mktemp("house"),
        "\n\n" + "Nothing else was agreed that day. " * 60 + "\n\n",
    )
    write(folder / "Tax", claim="The boiler was deducted. It is written in C.")
    write(folder / "House", boiler=f"The heat pump is new. Terms vary.{far}Weller checks its conditions.")
    write(folder / "House", lease="Weller may pump when the heat is off. Terms and conditions are in C++.")
    with open_library(tmp_path_factory.mktemp("home"), WordEmbedder()) as library:
        ingest(library, folder)
        yield Asker(library, "docs")


@pytest.mark.parametrize(
    ("questions", "files"),
    [
        (["Which files in the Tax folder mention the boiler?"], "claim"),
        (["Where is the boiler mentioned in House?"], "boiler"),
        (["Is Weller mentioned anywhere?"], "boiler lease"),
        (["Which other files mention Weller?"], "boiler lease"),
        (["Which files don't mention Weller?"], "claim"),
        (["Which files mention Weller but not the boiler?"], "lease"),
        (["Which files mention new and Weller?"], "boiler"),
        (["Which files mention terms and conditions?"], "lease"),
        (["Which files mention both terms and conditions?"], "boiler lease"),
        (['Which files mention "heat pump"?'], "boiler"),
        (["Which files mention C++?"], "lease"),
        (["Do you have any files about tax?"], "claim"),
        (["Which files are called lease?"], "lease"),
        (["Which files mention deducted?", "And the boiler?", "What about Weller?"], "boiler lease"),
    ],
)
def test_the_ways_to_narrow_a_list_of_files(house, questions, files):
    assert [name.split("/")[1].removesuffix(".txt") for name in names(house(*questions))] == files.split()


@pytest.mark.parametrize("question", ["Which files mention her?", "Where is Weller mentioned in lease.txt?"])
def test_what_is_no_topic_is_not_said_to_be_in_no_file(house, question):
    assert "None of the" not in (house(question) or "")


@pytest.mark.parametrize(
    "request_", ["Summarise all files except claim.txt", "Summarise everything apart from Tax"]
)
def test_a_summary_leaves_out_what_is_excepted(house, request_):
    assert {source.title for source in house.prepare(request_).sources} == {"boiler.txt", "lease.txt"}


@pytest.mark.parametrize("message", ["And then?", "And thanks", "And delete them"])
def test_what_names_no_topic_does_not_ask_for_the_list_again(house, message):
    assert "mention" not in (house("Which files mention Weller?", message) or "")


@pytest.mark.parametrize(
    ("first", "then", "files"),
    [
        ("What documents are there?", "Summarise them", "boiler lease claim"),
        ("Which files mention Weller?", "And summarise those files", "boiler lease"),
        ("Which files mention Weller?", "Summarize each of them in one sentence", "boiler lease"),
        ("Which files don't mention Weller?", "What are they about?", "claim"),
        ("Which files mention Weller?", "Summarise all the files", "boiler lease claim"),
    ],
)
def test_the_files_of_a_list_can_be_summarised(house, first, then, files):
    said = [asking.user(first), {"role": "assistant", "content": house(first)}, asking.user(then)]
    prepared = house.grounder().prepare(said)
    assert {source.title for source in prepared.sources} == {f"{name}.txt" for name in files.split()}
    assert "from the first to the last" in prepared.prompt


@pytest.mark.parametrize(
    ("question", "is_cited"), [("What does claim.txt say?", True), ("What was deducted?", False)]
)
def test_an_extractor_has_no_say_in_a_summary(house, question, is_cited):
    answer = house.answer(question, reply="The boiler was deducted.", extract=lambda *_: [("written", 1)])
    assert (bool(answer.citations), bool(answer.unsupported)) == (is_cited, not is_cited)
