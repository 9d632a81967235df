"""A summary is given all of a short file, and of a long one something of every part, in order."""

import re
from dataclasses import replace

import pytest

from rushlight_rag import Grounder, Passage
from tests.support.documents import pdf
from tests.support.library import ingest

PLACES = [
    "Aarhus",
    "Bergen",
    "Cadiz",
    "Derry",
    "Evora",
    "Faro",
    "Ghent",
    "Hull",
    "Izmir",
    "Jena",
    "Kiel",
    "Lyon",
]
FILLER = "The crew kept watch and wrote up the log as usual on day {}."
VOYAGE = "\n\n".join(
    f"## Leg {leg}\n\nThe ship took on fresh cargo at {place}. "
    + " ".join(FILLER.format(100 * leg + day) for day in range(10 + 60 * (leg % 3)))
    for leg, place in enumerate(PLACES, 1)
)
GARDEN = "We dug the beds in March. We sowed carrots along the fence. Slugs ate the lettuce."


@pytest.fixture(scope="module")
def ask(asker):
    plain = " ".join(f"Entry {n} of the diary tells of a quiet day at home." for n in range(900))
    files = {"garden.md": (GARDEN, {"open": True}), "garden-old.md": "The canteen was repainted."}
    booklet = pdf(
        *([(10, f"The {thing} is described on this page in full.")] for thing in ("pump", "valve", "hose"))
    )
    sheet = "Team,Hours,Day\nRed,5,2031-01-02\nRed,7,2031-03-04\nBlue,1,2031-02-01"
    return asker(
        files | {"voyage.md": VOYAGE, "diary.txt": plain, "booklet.pdf": booklet, "hours.csv": sheet}
    )


def shown(prepared):
    return "\n".join(source.text for source in prepared.sources)


@pytest.mark.parametrize(
    "request_",
    [
        "Summarise garden.md",
        "Can you give me a short summary of the file garden.md in 3 sentences?",
        "What is garden.md about?",
        "Fasse garden.md zusammen",
        "请总结一下garden.md",
    ],
)
def test_a_short_file_is_shown_whole_and_alone(ask, request_):
    prepared = ask.prepare(request_)
    assert (shown(prepared), prepared.note, prepared.fixed_answer) == (GARDEN, "", None)


@pytest.mark.parametrize(
    ("request_", "told"),
    [
        ("Summarise garden.md", []),
        ("Fasse garden.md zusammen", ["German"]),
        ("请总结一下garden.md", ["Chinese"]),
    ],
)
def test_a_summary_is_asked_for_in_the_requests_language(ask, request_, told):
    assert re.findall(r"Answer in (\w+)", ask.prepare(request_).prompt) == told


def test_every_section_of_a_long_file_is_shown_in_order_and_the_answer_says_it_is_a_part(ask):
    prepared = ask.prepare("Summarise voyage.md")
    assert re.findall("|".join(PLACES), shown(prepared)) == PLACES
    assert 800 < prepared.context_tokens <= 1024
    assert "rests on only a part of voyage.md" in ask.answer("Summarise voyage.md").text


@pytest.mark.parametrize("budget", [150, 1024])
def test_a_file_without_headings_is_sampled_evenly_within_any_budget(ask, budget):
    prepared = ask.prepare("Summarise diary.txt", max_context_tokens=budget)
    entries = [int(number) for number in re.findall(r"Entry (\d+)", shown(prepared))]
    widest = max(b - a for a, b in zip([0, *entries], [*entries, 900], strict=True))
    assert (entries, prepared.context_tokens <= budget) == (sorted(entries), True)
    assert len(entries) > 4
    assert widest <= 2 * 900 / len(entries) + 1


def test_the_model_is_asked_about_the_text_and_in_the_users_own_form(ask):
    plain, listed = (ask.prepare(f"Summarise garden.md{form}").prompt for form in ("", " in two bullets"))
    assert ("Summarise the text" in plain, "one paragraph" in plain) == (True, True)
    assert ("the text in two bullets" in listed, "one paragraph" in listed) == (True, False)


def test_a_file_is_found_by_a_word_of_its_name(ask):
    for request in ("What is the PDF about?", "Give me an overview of the booklet"):
        assert [source.title for source in ask.prepare(request).sources] == ["booklet.pdf"]


def test_a_section_or_a_page_can_be_asked_for(ask):
    assert re.findall("|".join(PLACES), shown(ask.prepare("Summarise Leg 3 of voyage.md"))) == ["Cadiz"]
    assert re.findall("pump|valve|hose", shown(ask.prepare("Summarise pages 2-3 of booklet.pdf"))) == [
        "valve",
        "hose",
    ]


def test_a_citation_has_the_page_of_its_own_sentence(ask):
    (cited,) = ask.answer("Summarise booklet.pdf", reply="The hose is described in full.").citations
    assert (cited.source.passage.page, "hose" in cited.quote, cited.regions[0].page) == (3, True, 3)


def test_all_files_have_their_share_and_a_filter_holds(ask):
    prepared = ask.prepare("Summarise the documents")
    assert len({source.title for source in prepared.sources}) == 6
    assert "of the 6 files" in ask.prepare("Summarise the documents", max_context_tokens=70).note
    assert (
        shown(ask.prepare("Summarise the document", where={"type": "eq", "key": "open", "value": True}))
        == GARDEN
    )
    assert "Cadiz" not in shown(
        ask.prepare("Summarise voyage.md", where={"type": "eq", "key": "open", "value": True})
    )


def test_the_document_is_the_one_that_the_talk_was_about(ask):
    assert (
        shown(ask.prepare("What did we sow, according to garden.md?", "Summarise the whole document"))
        == GARDEN
    )


def test_a_sheet_is_described_from_all_of_its_rows(ask):
    assert ask("Summarise hours.csv").splitlines() == [
        "hours.csv is a table of 3 rows and 3 columns:",
        "- Team: Red (2) and Blue",
        "- Hours: from 1 to 7, and 13 in all",
        "- Day: from 2 January 2031 to 4 March 2031",
    ]


def test_a_request_for_all_of_something_admits_to_a_part(ask):
    assert (
        "Only a part of voyage.md was seen"
        in ask.answer("The ship took on fresh cargo at all of which places?", min_similarity=-1).text
    )
    assert ask.answer("The ship took on fresh cargo where?").text.count("Only a part") == 0


def test_a_bare_retriever_gives_what_it_can_and_says_so():
    passages = [Passage(f"Part {n} is here.", title="a.txt", position=n) for n in reversed(range(40))]
    prepared = Grounder(lambda query, limit: passages[:limit]).prepare(
        [{"role": "user", "content": "Summarise the document"}]
    )
    parts = re.findall(r"\d+", shown(prepared))
    assert (parts, len(parts) > 1) == (sorted(parts), True)
    assert "the documents may hold more" in prepared.note


@pytest.fixture(scope="module")
def namesakes(asker, tmp_path_factory):
    folder, empty = tmp_path_factory.mktemp("namesakes"), asker({})
    for at, name in enumerate(["acme/travel-policy.txt", "data/acme.txt", "budget.txt", "garden.txt"]):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(f"This is the text of number {at}.")
    ingest(empty.library, folder)
    return replace(empty, store="docs")


@pytest.mark.parametrize(
    ("request_", "numbers"),
    [
        ("Summarise the Acme travel policy", "0"),
        ("Summarise Acme's travel policy", "0"),
        ("Summarise the travel policy of Acme", "0"),
        ("Summarise the Acme travel policy and the budget", "02"),
        ("Summarise the budget and the garden", "23"),
        ("Summarise the budget, garden and travel policy", "023"),
        ("Summarise acme.txt travel-policy.txt", "01"),
    ],
)
def test_a_word_that_describes_one_file_does_not_draw_in_another(namesakes, request_, numbers):
    assert "".join(sorted(re.findall(r"\d", shown(namesakes.prepare(request_))))) == numbers


@pytest.mark.parametrize("mark", ["{}. ", "({}) ", "{}、"])
def test_every_numbered_point_of_a_long_file_is_kept(asker, mark):
    points = [f"{mark.format(at)}Call at {place}" for at, place in enumerate(PLACES, 1)]
    text = "\n\n".join(
        f"{point}\n\n" + " ".join(FILLER.format(100 * at + day) for day in range(3 + 20 * (at % 3)))
        for at, point in enumerate(points)
    )
    prepared = asker({"orders.txt": text}).prepare("Summarise orders.txt")
    assert ([point for point in points if point not in shown(prepared)], bool(prepared.note)) == ([], True)


def test_a_word_before_a_name_may_be_in_the_text_instead_of_the_path(asker):
    ask = asker({"travel-policy.txt": "Acme staff go by train.", "acme.csv": "year,sales\n2028,10\n2029,14"})
    prepared = ask.prepare("Summarise the Acme travel policy")
    assert (shown(prepared), "in order" in prepared.prompt) == ("Acme staff go by train.", True)
    assert "in order" not in (ask.prepare("Summarise the Globex travel policy").prompt or "")
