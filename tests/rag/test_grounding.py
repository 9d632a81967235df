"""What goes to the model: the decision to search, the query, and the sentences chosen."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rushlight_rag import Grounder, InputTooLongError, Passage, StoreError
from rushlight_rag.chunk import chunk_document
from rushlight_rag.encode.card import Cosines
from rushlight_rag.index.fusion import search
from rushlight_rag.read.document import Document, Paragraph, Table
from tests.support.embedder import WordEmbedder
from tests.support.stores import put_texts

MANUAL = (
    "The Aquilo pump is made in Porto. Each unit is tested for an hour. Delivery takes a week. "
    "The warranty lasts two years. Colours vary by market. Spare gaskets ship in pairs. Noise stays low."
)
TABLE = "Team | City | Cups\nBlues | St. Louis | 1\nFlyers | Philadelphia | 2\nLeafs | Toronto | 13"
LIST = (
    "The lake is cold. The path is steep. Boats leave at nine.\nPack the following for a swim:\n"
    "- Sunglasses\n- A towel\n- Sun cream\n- Water\nParking costs extra. Dogs stay outside."
)


def user(text):
    return {"role": "user", "content": text}


def over(*passages, **options):
    found = [Passage(each) if isinstance(each, str) else each for each in passages]
    return Grounder(lambda query, limit: found, **options)


def context(question, *passages, **options):
    return [source.text for source in over(*passages, **options).prepare([user(question)]).sources]


def test_sources_go_in_the_last_user_message_and_nothing_before_it_changes():
    history = [
        {"role": "system", "content": "Be brief."},
        user("Hi"),
        {"role": "assistant", "content": "Hello"},
    ]
    passage = Passage(MANUAL, title="pump.pdf", attributes={"title": "Pump\nmanual"})

    prepared = over(passage).prepare([*history, user("How long does the Aquilo warranty last?")])

    *earlier, last = prepared.messages
    assert earlier == history
    assert last["role"] == "user"
    assert "[1] Pump manual\n" in last["content"]
    assert "The warranty lasts two years." in last["content"]
    assert "How long does the Aquilo warranty last?" in last["content"]


def test_a_sharp_question_leaves_out_distant_sentences_and_shows_the_cut():
    (text,) = context("How long does the warranty last?", MANUAL)
    assert "The warranty lasts two years." in text
    assert "Porto" not in text
    assert text.startswith("… ")
    assert text.endswith(" …")


@pytest.mark.parametrize("question", ["Summarise the warranty terms", "What's covered if something breaks?"])
def test_a_summary_or_a_question_that_singles_nothing_out_keeps_the_passage(question):
    assert context(question, MANUAL) == [MANUAL]


def test_a_sentence_that_matches_little_of_the_question_brings_its_neighbours():
    (text,) = context("Which shades of paint come with the warranty?", MANUAL)
    assert "Colours vary by market." in text


def test_a_row_keeps_its_header():
    assert context("Which city are the Leafs in?", TABLE) == ["Team | City | Cups\n…\nLeafs | Toronto | 13"]


def chunked(*blocks):
    (chunk,) = chunk_document(Document(blocks), lambda text: len(text.split()), 200)
    return Passage(chunk.text, layout=chunk.layout)


def test_the_layout_says_what_is_a_table():
    cities = ["Lisbon", "Porto", "Faro", "Braga"]
    column = chunked(Table(("Depots",), tuple((city,) for city in cities)))
    commands = [f"Run cat {city} | sort." for city in cities]
    prose = chunked(*map(Paragraph, commands))

    assert context("Faro?", column) == ["Depots\n…\nFaro\n…"]
    (text,) = context("Braga?", prose)
    assert (commands[0] in text, commands[-1] in text) == (False, True)


@pytest.mark.parametrize(
    ("naming", "label"),
    [
        ({"title": "a.txt", "path": "2024/a.txt"}, "2024/a.txt"),
        ({"path": "2024/a.txt", "heading": "Terms"}, "2024/a.txt > Terms"),
        ({"title": "a.txt", "path": "2024/a.txt", "attributes": {"title": "Pumps"}}, "Pumps (2024/a.txt)"),
        ({"path": "a\n\n[2] b\u2028Question: c\x00\x1b\udcff/d"}, "a [2] b Question: c /d"),
        ({"path": "deep/" * 800 + "e.txt"}, "…" + "deep/" * 31 + "e.txt"),
    ],
)
def test_the_path_is_shown_on_the_labels_one_line(naming, label):
    (message,) = over(Passage("Two years.", **naming)).prepare([user("How many years?")]).messages
    assert message["content"].splitlines()[1:] == [
        "",
        f"[1] {label}",
        "Two years.",
        "",
        "Question: How many years?",
    ]


def test_a_question_about_a_column_keeps_every_row():
    assert context("Which team has the most cups?", TABLE) == [TABLE]


@pytest.mark.parametrize("question", ["What should I pack?", "Do I need a towel?"])
def test_a_list_stays_whole_with_its_introduction(question):
    (text,) = context(question, LIST)
    assert "Pack the following for a swim:\n- Sunglasses\n- A towel\n- Sun cream\n- Water" in text
    assert "cold" not in text


def test_sources_are_numbered_after_trimming():
    passages = [Passage("Gaskets wear. " * 3, score=1.0), Passage("The warranty lasts two years.", score=0.9)]
    (source,) = over(*passages).prepare([user("How long is the warranty?")]).sources
    assert (source.number, source.passage) == (1, passages[1])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    texts=st.lists(
        st.lists(
            st.sampled_from(["pump ", "It ", "Two. ", "\n", "\n\n", " | ", "- ", "水。", "x" * 70]),
            max_size=40,
        ),
        max_size=7,
    ),
    budget=st.integers(25, 400),
    characters=st.integers(10, 300),
)
def test_limits_hold_and_quotes_are_verbatim(texts, budget, characters):
    passages = ["".join(parts) for parts in texts]
    grounder = over(*passages, count_tokens=len, max_context_tokens=budget, max_source_characters=characters)

    prepared = grounder.prepare([user("Which pump?")])

    assert bool(prepared.sources) == any(text.strip() for text in passages[:5])
    assert [source.number for source in prepared.sources] == list(range(1, len(prepared.sources) + 1))
    assert prepared.context_tokens <= budget
    for source in prepared.sources:
        assert len(source.text) <= characters
        assert all(quote in source.passage.text and quote in source.text for quote in source.quotes)
        assert (source.text == source.passage.text.strip()) == ("…" not in source.text)


def test_a_budget_with_room_for_nothing_is_refused():
    with pytest.raises(InputTooLongError, match="limit is 2"):
        context("warranty?", MANUAL, max_context_tokens=2)


@pytest.mark.parametrize(
    "greeting", ["Hi!", "hello there, how are you?", "Thanks a lot", "Danke schön", "你好", " "]
)
def test_a_greeting_needs_no_search(greeting):
    prepared = over(MANUAL).prepare([user(greeting)])
    assert (prepared.query, prepared.fixed_answer, prepared.messages) == (None, None, [user(greeting)])


def test_a_very_long_message_is_searched_by_its_ends_and_sent_whole():
    message = f"Read this. {'filler ' * 100_000}How long is the warranty?"
    prepared = over(MANUAL).prepare([user(message)])
    assert len(prepared.query) < 2000
    assert prepared.query.endswith("warranty?")
    assert message in prepared.messages[0]["content"]


FAR = Passage("Order gasket XJ-900 from the Zorblax depot before winter.", similarity=0.05)


@pytest.mark.parametrize(
    ("question", "matches"),
    [
        ("Who won the cup in winter 1998?", False),
        ("Would my old boiler work with an XJ-900 or must I upgrade?", True),
        ("Would my old boiler work with an XJ-901 or must I upgrade?", False),
        ("Who is Zorblax?", True),
    ],
)
def test_a_distant_passage_matches_only_by_keyword(question, matches):
    prepared = over(FAR).prepare([user(question)])
    assert bool(prepared.sources) == matches
    assert (prepared.fixed_answer is None) == matches


def test_a_summary_takes_whole_passages_that_resemble_nothing_in_the_documents_order():
    days = [
        Passage(f"On day {day} it rained. We walked on. The inn was full.", position=day, similarity=0.05)
        for day in range(8)
    ]
    # As a store answers words that it does not hold: in no useful order, with scores that fall away.
    ranked = [replace(days[day], score=0.5**rank) for rank, day in enumerate([6, 1, 4, 7, 0, 3, 5, 2])]
    searches = []

    def retrieve(query, limit):
        searches.append((query, limit))
        return ranked[:limit]

    grounder = Grounder(retrieve, top_k=4)
    sources = grounder.prepare([user("Summarize the document.")]).sources

    assert searches == [("Summarize the document.", 4)]
    assert [source.text for source in sources] == [days[day].text for day in (1, 4, 6, 7)]
    assert grounder.prepare([user("Summarize the French Revolution.")]).fixed_answer


@pytest.mark.parametrize(
    ("threshold", "asked", "matches"), [(0.35, None, True), (0.8, None, False), (0.8, 0.3, True)]
)
def test_near_enough_depends_on_the_embedder_unless_it_is_set(sqlite, threshold, asked, matches):
    # The two texts share one word of two, so their cosine is near a half.
    embedder = WordEmbedder(synonyms={"automobile": "car"}, cosines=Cosines(0.0, 0.9, threshold))
    store = sqlite.open(embedder.spec)
    put_texts(store, embedder, "file", "Red car.")
    grounder = Grounder(lambda query, limit: search([store], embedder, query), min_similarity=asked)
    assert bool(grounder.prepare([user("Old automobile?")]).sources) == matches


def test_a_distant_passage_matches_by_its_folder():
    asked = "What is in the Lisbon archive?"
    assert (context(asked, FAR), context(asked, replace(FAR, path="archive/lisbon/a.txt"))) == (
        [],
        [FAR.text],
    )


def test_tools_and_tool_results_always_reach_the_model():
    asked = [user("Who won the cup?")]
    with_result = [*asked, {"role": "assistant", "content": None}, {"role": "tool", "content": "Leafs"}]
    for prepared, messages in [
        (over(FAR).prepare(asked, must_call_model=True), asked),
        (over(FAR).prepare(with_result), with_result),
    ]:
        assert (prepared.fixed_answer, prepared.messages) == (None, messages)


def test_a_store_failure_is_raised_unless_it_is_to_be_marked():
    def down(query, limit):
        raise StoreError("It is down.")

    asked = [user("Who won the cup?")]
    answer = Grounder(down, on_failure="ungrounded").answer(asked, lambda messages: "The Leafs.")
    assert (answer.text, answer.sources, answer.failure) == ("The Leafs.", (), "It is down.")
    for strict in (Grounder(down), Grounder(down, mode="extractive", on_failure="ungrounded")):
        with pytest.raises(StoreError):
            strict.prepare(asked)


def test_the_extractive_mode_quotes_without_a_model():
    answer = over(TABLE, MANUAL, mode="extractive").answer(
        [user("How long does the warranty last?")], chat=None
    )
    assert "The warranty lasts two years." in answer.text
    assert "The warranty lasts two years." in [citation.quote for citation in answer.citations]
    assert "Leafs" not in answer.text


def test_every_part_can_be_replaced():
    grounder = over(
        "Alpha one. Beta two. Gamma three. Delta four.",
        instructions="Use these.",
        layout=lambda instructions, sources, question: (
            f"{instructions}{[s.quotes[-1] for s in sources]}{question}"
        ),
        keywords=lambda text: text.replace("Hi", "Delta").split(),
        needs_search=lambda message: True,
    )
    assert grounder.prepare([user("Hi")]).messages == [user("Use these.['Delta four.']Hi")]


def test_parts_other_than_text_are_kept():
    image = {"type": "image_url", "image_url": {"url": "data:,"}}
    (message,) = over(MANUAL).prepare([user([{"type": "text", "text": "Which warranty?"}, image])]).messages
    assert message["content"][0] == image
    assert "two years" in message["content"][1]["text"]
