"""What a question finds in a folder, and when it is declined, with the real embedder on either store."""

from contextlib import closing

import pytest

from rushlight.state.encoders import Encoders
from rushlight_provisioning import Provisioner
from rushlight_rag import Grounder, Passage
from rushlight_rag.index.filters import parse_filter
from tests.rag.asking import user
from tests.support.library import backend_settings, ingest, open_library
from tests.support.real_models import real_home

FARE = "A ferry crossing to the island costs 14 euros."
FOLDER = {
    "plan.md": "We paint the hall in June. The roof is mended after that.",
    "plan-old.md": "The roof stays as it is, and the hall is painted in May.",
    "Tenants/RuaNova/lease.md": "The rent is 610 euros. Keys are with the porter.",
    "Tenants/Mill Lane/lease.md": "The rent is 875 euros. Keys are under the mat.",
    **{f"fares ({number}).txt": FARE for number in range(7)},
    "harbour.txt": "In winter a ferry crossing costs 9 euros.",
    "log/2029-07-03.md": "Oiled the hinges.",
    "log/2029-07-04.md": "Picked the cherries.",
    "log/2029-04-07.md": "Sowed the beans.",
    "kettle.txt": "The Kestrel kettle is made in Ghent by Nimbus Works. It weighs a kilogram. "
    "Its lid is blue. The warranty lasts three years. It boils fast. Its filter is part KT-4471.",
    "garten.txt": "Die Bäume werden im Herbst geschnitten. Der Rasen ist neu. Das Tor ist grün und klemmt.",
    "котёл.txt": "Гарантия на котёл Борей действует пять лет.",
    "обед.txt": "Обед подают с часу до трёх.",
    "一.txt": "邻居的狗每晚九点散步。",
    "二.txt": "图书馆上午十点开放。",
    "三.txt": "星河公司的年假是十二天。",
    "四.txt": "青龙水泵的保修期是两年。",
    "Osprey manual.pdf": "%PDF-1.7\nThis is where the file was cut off.",
}
NO_MATCH = Grounder.no_match_answer


@pytest.fixture(scope="module", params=["sqlite", "qdrant"])
def library(request, tmp_path_factory):
    home, folder = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("folder")
    for path, text in FOLDER.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, "utf-8")
    with (
        closing(Encoders(Provisioner(real_home()))) as encoders,
        open_library(
            home, encoders.get("all-minilm-l6-v2"), backend_settings(request.param, home)
        ) as library,
    ):
        ingest(library, folder)
        yield library


@pytest.fixture
def ask(library):
    def prepare(question, *earlier, **limits):
        shelf = library.shelf(["docs"], **limits)
        history = [
            {"role": ["user", "assistant"][at % 2], "content": text} for at, text in enumerate(earlier)
        ]
        return Grounder(shelf.search, shelf=shelf).prepare([*history, user(question)])

    return prepare


def paths(prepared):
    return [source.passage.path for source in prepared.sources]


@pytest.mark.parametrize(
    ("question", "path", "shown"),
    [
        ("What is the rent at Rua Nova?", "Tenants/RuaNova/lease.md", "610"),
        ("what is the rent at mill-lane", "Tenants/Mill Lane/lease.md", "875"),
        ("What did I do on the 4th of July 2029?", "log/2029-07-04.md", "cherries"),
        ("What happened on 7.4.2029?", "log/2029-04-07.md", "beans"),
        ("What is kt4471?", "kettle.txt", "filter"),
        ("How long is the warrenty?", "kettle.txt", "three years"),
        ("Where is the Kestrell made?", "kettle.txt", "Ghent"),
        ("warran", "kettle.txt", "three years"),
        ("Wann schneidet man den Baum?", "garten.txt", "Herbst"),
        ("Сколько действует гарантия на котлы?", "котёл.txt", "пять"),
        ("狗几点遛？", "一.txt", "九点"),
        ("星河公司的年假有几天？", "三.txt", "十二天"),
    ],
)
def test_the_first_source_is_found_however_it_is_spelt(ask, question, path, shown):
    first = ask(question).sources[0]
    assert (first.passage.path, shown in first.text) == (path, True)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("When is the hall painted, going by plan.md?", {"plan.md"}),
        ("When is the hall painted in Plan_Old.md?", {"plan-old.md"}),
        ("What does harbour.txt say on the rent?", {"harbour.txt"}),
        ("Where are the keys, in the Mill Lane folder?", {"Tenants/Mill Lane/lease.md"}),
        ("Compare plan.md and plan-old.md", {"plan.md", "plan-old.md"}),
        ("What is the ferry fare in harbour.txt and in kettle.txt?", {"harbour.txt", "kettle.txt"}),
    ],
)
def test_a_named_file_is_the_only_source(ask, question, expected):
    assert set(paths(ask(question))) == expected


@pytest.mark.parametrize(
    "question", ["What does a ferry crossing cost?", "How much does a ferry crossing to the island cost?"]
)
def test_copies_count_once(ask, question):
    prepared = ask(question)
    assert [source.text for source in prepared.sources].count(FARE) == 1
    assert "harbour.txt" in paths(prepared)


def test_every_file_that_holds_some_words_is_listed(library):
    def holding(words, **limits):
        return [passage.path for passage in library.shelf(["docs"], **limits).holding(words)]

    assert holding("ferry crossings") == sorted(path for path, text in FOLDER.items() if "ferry" in text)
    assert holding("rent", paths=["Tenants/RuaNova"]) == ["Tenants/RuaNova/lease.md"]
    assert holding("ferry rent") == holding("Paint", paths=["log"]) == holding("rest") == []


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("How long is the warranty of the Falcon kettle?", "Falcon"),
        ("how long is the warranty of the zephyrion kettle", "zephyrion"),
        ("Is the kettle made by Stratus Works?", "Stratus Works"),
        ("Is the filter of the Kestrel kettle part KT-447?", "KT-447"),
        ("What is the rent at Church Lane?", "Church Lane"),
        ("Сколько действует гарантия на котёл Зефир?", "Зефир"),
        ("蓝海公司的年假是几天？", "蓝海"),
        ("What is the rent in contract.pdf?", "contract.pdf"),
        ("白虎水泵的保修期多久？", "白虎"),
    ],
)
def test_a_name_that_no_file_has_is_declined_by_name(ask, question, name):
    prepared = ask(question)
    assert (prepared.sources, prepared.fixed_answer) == (
        (),
        f"{NO_MATCH} Nothing that I found mentions “{name}”.",
    )


def test_a_follow_up_is_declined_if_nothing_in_the_talk_matches(ask):
    assert not ask("When was it finished?", "who designed the tallest cathedral", "An unknown mason.").sources


def test_a_follow_up_on_a_declined_name_is_declined_too(ask):
    assert not ask("And what does it weigh?", "Where is the Falcon kettle made?", NO_MATCH).sources


@pytest.mark.parametrize(
    "question",
    ["Кто построил первый самолёт?", "谁发明了电话？", "Ποιος έγραψε την Οδύσσεια;", "من كتب هذه الرواية؟"],
)
def test_an_unrelated_question_is_declined_in_any_script(ask, question):
    assert ask(question).fixed_answer == NO_MATCH


@pytest.mark.parametrize(
    "question",
    [
        "I'm Priya. How heavy is the kettle?",
        "What Is The Kettle's Weight?",
        "how heavy is the cordless kettle",
        "how heavy is the water kettle",
        "Is NW the maker of the Kestrel kettle?",
    ],
)
def test_capitals_alone_decline_nothing(ask, question):
    assert paths(ask(question))[0] == "kettle.txt"


@pytest.mark.parametrize(
    "question", ["Who wrote the Osprey manual?", "How long is the warranty in osprey_manual.pdf?"]
)
def test_a_file_that_could_not_be_read_is_mentioned(ask, question):
    prepared = ask(question)
    assert not prepared.sources
    assert "“Osprey manual.pdf” could not be read." in prepared.fixed_answer


def test_an_unread_file_is_not_mentioned_unasked_or_past_a_filter(ask):
    nothing = parse_filter({"type": "eq", "key": "team", "value": "red"})
    for limits in {"filter": nothing}, {"paths": ["log"]}:
        assert ask("Who wrote the Osprey manual?", **limits).fixed_answer == NO_MATCH
    assert ask("Who wrote Hamlet?").fixed_answer == NO_MATCH
    assert not ask("How heavy is the kettle?").note


def test_a_bare_retriever_keeps_to_a_named_file_and_is_asked_past_copies():
    found = [
        *(Passage(FARE, f"{number}.txt") for number in range(30)),
        Passage("It costs 9 euros.", "winter.txt"),
    ]
    grounder = Grounder(lambda query, limit: found[:limit], top_k=2)

    assert [s.title for s in grounder.prepare([user("How many euros?")]).sources] == ["0.txt", "winter.txt"]
    assert [s.title for s in grounder.prepare([user("How much in winter.txt?")]).sources] == ["winter.txt"]


def test_a_copy_stays_if_its_own_folder_is_asked_for():
    found = [Passage(FARE, "fares.txt", path=f"{port}/fares.txt") for port in ["Oban", "Mull", "Skye"]]
    prepared = Grounder(lambda query, limit: found).prepare(
        [user("What does the ferry cost at Oban and at Mull?")]
    )
    assert sorted(paths(prepared)) == ["Mull/fares.txt", "Oban/fares.txt"]


def test_the_same_words_under_another_heading_are_no_copy():
    found = [Passage("The rent is 700 euros.", heading=flat) for flat in ["Flat A", "Flat B", "Flat A"]]
    prepared = Grounder(lambda query, limit: found).prepare([user("Where is the rent 700 euros?")])
    assert sorted(source.passage.heading for source in prepared.sources) == ["Flat A", "Flat B"]


def test_an_answer_of_ones_own_for_no_match_is_given_as_it_is():
    near = Passage("The Kestrel kettle weighs a kilogram.", similarity=0.6)
    grounder = Grounder(lambda query, limit: [near], no_match_answer="No.")
    assert grounder.prepare([user("What does the Falcon kettle weigh?")]).fixed_answer == "No."


@pytest.mark.parametrize(("logit", "is_answered"), [(-3.0, True), (-10.0, False)])
def test_a_cross_encoder_decides_a_near_miss(logit, is_answered):
    near = Passage("The landlord repairs the boiler.", similarity=0.3)
    grounder = Grounder(lambda query, limit: [near], rerank=lambda query, text: logit)
    assert bool(grounder.prepare([user("Who fixes the heating?")]).sources) == is_answered


@pytest.mark.parametrize(
    ("question", "logit", "is_answered"),
    [
        ("What colour is the lid of the Kestrel kettle?", 5.0, True),
        ("What colour is the lid of the Kestrel kettle?", -30.0, False),
        ("Is KT-4471 dishwasher safe or oven proof?", -30.0, True),
        ("Is it dishwasher safe, according to kettle.txt?", -30.0, True),
        ("How long is the guarantee on the water boiler?", -30.0, True),
    ],
    ids=["answered", "only near", "a code", "a named file", "stands out by meaning"],
)
def test_a_doubtful_match_needs_a_line_that_the_cross_encoder_accepts(library, question, logit, is_answered):
    shelf = library.shelf(["docs"])
    grounder = Grounder(shelf.search, shelf=shelf, rerank=lambda query, text: logit)
    assert Grounder(shelf.search, shelf=shelf).prepare([user(question)]).sources
    assert bool(grounder.prepare([user(question)]).sources) == is_answered


@pytest.mark.parametrize(("title", "is_answered"), [("Ilse Varga", True), ("Omar Reyes", False)])
def test_a_linked_passage_with_the_rest_of_the_question_saves_a_poor_line(library, title, is_answered):
    texts = {"book": "The beekeeping handbook is by Ilse Varga.", title: "The writer was born in Sopron."}
    texts |= {f"note {n}": f"Shelf {n} is dusty." for n in range(3)}
    near = [Passage(text, name, similarity=0.4, score=0.6) for name, text in texts.items()]
    grounder = Grounder(
        lambda query, limit: near,
        shelf=library.shelf(["docs"]),
        rerank=lambda query, text: -5.0 if "handbook" in text else -9.0,
    )
    prepared = grounder.prepare([user("Where was the writer of the beekeeping handbook born?")])
    assert bool(prepared.sources) == is_answered


@pytest.mark.parametrize("question", ["Who is he?", "is"])
def test_a_question_with_no_word_to_search_for_is_not_weighed_by_its_words(library, question):
    near = [Passage(f"He is who he is, said clerk {n}.", similarity=0.6, score=0.8) for n in range(5)]
    grounder = Grounder(lambda query, limit: near, shelf=library.shelf(["docs"]), rerank=lambda *_: -30.0)
    assert grounder.prepare([user(question)]).sources
