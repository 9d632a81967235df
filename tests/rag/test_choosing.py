"""Which sentences and rows are chosen: by a cross-encoder, by a row's names, and by a second search."""

import re
from dataclasses import replace
from types import SimpleNamespace

import pytest

from rushlight.chat.backends.grounded.styles import in_the_style_of
from rushlight_rag import Grounder, Passage
from rushlight_rag.index.terms import terms
from rushlight_rag.layout import Layout
from rushlight_rag.shelf import ShelvedFile
from tests.rag.asking import user

MANUAL = (
    "The pump is made in Porto. Each pump is tested for an hour. Delivery takes a week. Colours vary. "
    "Gaskets ship in pairs. Noise stays low. It tips the scales at nine kilos. Spares are cheap. Dust it."
)
ACCOUNTS = (
    "- | 31 May 2031 | 31 May 2030 | Change\nOwed to us:\nRent | 410 | 380 | 8%\nFees | 75 | - | -\n"
    "Owed by us:\nRent | 920 | 900 | 2%\nWages | 1,300 | 1,250 | 4%"
)
TEAMS = "Team | City | Cups\nBlues | St. Louis | 1\nFlyers | Philadelphia | 2\nLeafs | Toronto | 13"
TOOLS = [
    "These tools are supplied:",
    "- tk-top: fills a tank",
    "- tk-empty: drains a tank",
    "- tk-see: checks",
]
MODELS = (
    "No. | Model | Designed | Sold | Support | Paid support\n"
    "1 | Wren | 2011 | 2012 | 2016 | 2020\n2 | Swift | 2013 | 2014 | 2018 | 2022"
)


def prepare(question, text, **options):
    passage = Passage(text, layout=Layout(tables=((0, len(text)),)) if " | " in text else None)
    return Grounder(lambda query, limit: [passage], **options).prepare([user(question)])


def keys(prepared):
    return [key for source in prepared.sources for key in source.keys]


def judge_for(words, read):
    def rerank(query, text):
        read.append(text)
        return 8.0 if words in text else -8.0

    return rerank


def test_a_cross_encoder_finds_an_answer_in_other_words_and_it_is_repeated_before_the_question():
    asked = "How heavy is the pump?"
    assert "kilos" not in prepare("Pump weight?", MANUAL).sources[0].text

    prepared = prepare(asked, MANUAL, rerank=judge_for("kilos", []))

    assert "Noise stays low. It tips the scales at nine kilos." in prepared.sources[0].text
    assert prepared.prompt.endswith(f"It tips the scales at nine kilos.\n\nQuestion: {asked}")


def test_a_line_that_stands_out_leaves_the_rest_of_a_long_passage_unshown():
    filler = [f"The {colour} casing " + "is wiped down and " * 20 + "put away." for colour in ["red", "blue"]]
    text = " ".join([MANUAL, *filler])
    assert "casing" not in prepare("How heavy is the pump?", text, rerank=judge_for("kilos", [])).prompt


def test_the_cross_encoder_is_told_the_file_that_a_line_speaks_for():
    passages = [Passage("Report bugs to the list.", path=f"{tool}/README.md.gz") for tool in ["awl", "adze"]]
    read = []
    grounder = Grounder(lambda query, limit: passages, rerank=judge_for("adze", read))
    assert grounder.prepare([user("Where do adze bugs go?")]).sources[0].passage == passages[1]
    assert "adze README\nReport bugs to the list." in read


@pytest.mark.parametrize(
    ("question", "key"),
    [
        ("When was the mill built?", "The mill was built in 1820."),
        ("Who built the mill?", "The mill was built by Ada Nowak."),
        ("Which command built the mill?", "The mill was built with mk_mill."),
    ],
)
def test_of_lines_that_fit_alike_the_one_with_the_kind_of_thing_asked_for_is_repeated(question, key):
    ends = ["of stone", "in 1820", "by Ada Nowak", "with mk_mill"]
    text = " ".join(f"The mill was built {end}." for end in ends)
    assert keys(prepare(question, text, rerank=judge_for("mill", []))) == [key]


@pytest.mark.parametrize(
    "lines",
    [
        ["dialout", "Full access to serial ports."],
        ["To open serial ports, run this:", "portctl open all"],
        ["Why are serial ports shut?", "They save power."],
    ],
)
def test_a_line_is_repeated_with_the_term_before_it_and_with_what_it_leads_up_to(lines):
    text = "\n\n".join(["Groups are listed by name.", *lines, "Printers need no group."])
    assert keys(prepare("Serial ports?", text, rerank=judge_for("serial", []))) == lines


@pytest.mark.parametrize(
    ("question", "order"), [("Where do bugs go?", [2, 1]), ("Explain the bugs.", [1, 2])]
)
def test_the_best_source_is_read_last_though_no_line_is_repeated(question, order):
    passages = [Passage("Bugs go to the list."), Passage("Bugs go to the tracker.", score=0.95)]
    prepared = Grounder(lambda query, limit: passages).prepare([user(question)])
    assert (keys(prepared), [int(n) for n in re.findall(r"\[(\d)]", prepared.prompt)]) == ([], order)


def test_the_cross_encoder_reads_only_so_much():
    text = " ".join(f"Valve {number} of the pump is in the grey box by the door." for number in range(300))
    read = []
    prepare("Where is valve 7?", text, rerank=judge_for("nothing", read))
    assert 6 < len(read) < 80


def test_a_line_that_echoes_the_question_does_not_hide_a_better_one():
    text = f"Many ask how heavy the pump is. {MANUAL}"
    logits = {"Many ask": 8.0, "kilos": 14.0}

    def rerank(query, line):
        return max((logit for words, logit in logits.items() if words in line), default=-8.0)

    assert keys(prepare("How heavy is the pump?", text, rerank=rerank)) == [
        "It tips the scales at nine kilos."
    ]


@pytest.mark.parametrize(("rerank", "is_found"), [(judge_for("kilos", []), True), (None, False)])
def test_a_cross_encoder_also_sifts_the_passages_behind_the_first(rerank, is_found):
    lines = [*(f"The pump has a {colour} handle." for colour in ["red", "blue", "grey"]), "It is nine kilos."]
    passages = [Passage(line, score=1 - rank / 20) for rank, line in enumerate(lines)]
    grounder = Grounder(lambda query, limit: passages[:limit], top_k=2, rerank=rerank)
    sources = grounder.prepare([user("How heavy is the pump?")]).sources
    assert (len(sources), sources[0].text == lines[-1]) == (2, is_found)


def test_the_cross_encoder_is_not_asked_about_a_language_that_it_does_not_know():
    read = []
    text = "Гарантия на насос действует два года. Насос собирают в Твери, а проверяют в Москве."
    assert prepare("Где собирают насос?", text, rerank=judge_for("", read)).sources
    assert read == []


@pytest.mark.parametrize(
    ("table", "question", "line"),
    [
        (TEAMS, "Which city are the Leafs in?", "Team: Leafs; City: Toronto; Cups: 13"),
        (ACCOUNTS, "What were the wages in 2030?", "Owed by us: Wages; 31 May 2030: 1,250; Change: 4%"),
        (ACCOUNTS, "Wages on 31 May 2031?", "Owed by us: Wages; 31 May 2031: 1,300; Change: 4%"),
        (
            ACCOUNTS,
            "Wages in 2030 and 2031?",
            "Owed by us: Wages; 31 May 2031: 1,300; 31 May 2030: 1,250; Change: 4%",
        ),
        (ACCOUNTS, "What are the fees?", "Owed to us: Fees; 31 May 2031: 75"),
        ("Tenant | Ada Nowak\nDeposit | 900\nFloor | 2", "What is the deposit?", "Deposit: 900"),
        ("Team | City\nLeafs | Toronto\nBlues | St. Louis", "Leafs' city?", "Team: Leafs; City: Toronto"),
        ("Job | Does\nsweep | ls | sort\nmop | rm", "What does sweep do?", "sweep; ls; sort"),
        (MODELS, "When was the Swift sold?", "No.: 2; Model: Swift; Sold: 2014"),
        (MODELS, "When does paid support for Wren end?", "No.: 1; Model: Wren; Paid support: 2020"),
        (MODELS, "Support for Wren?", "No.: 1; Model: Wren; Support: 2016; Paid support: 2020"),
        # Another year's figure must not stand alone beside the question.
        (ACCOUNTS, "What were the fees in 2030?", "Owed to us: Fees; 31 May 2030: (empty)"),
    ],
)
def test_the_row_that_is_named_is_written_with_its_section_and_its_columns_names(table, question, line):
    prepared = prepare(question, table)
    assert keys(prepared) == [line]
    assert f"{line}\n\nQuestion:" in prepared.prompt


def test_a_row_brings_the_section_that_it_stands_under():
    assert prepare("Wages?", ACCOUNTS).sources[0].text.endswith("Owed by us:\n…\nWages | 1,300 | 1,250 | 4%")


@pytest.mark.parametrize(
    ("text", "question", "favourite"),
    [
        (TEAMS, "Which team has the most cups?", "Flyers"),
        ("Pack these:" + "\n- A thing that is needed" * 30 + "\n- A towel", "What do I pack?", "towel"),
    ],
)
def test_one_row_or_item_does_not_pass_for_all(text, question, favourite):
    prepared = prepare(question, text, rerank=judge_for(favourite, []))
    assert (prepared.sources[0].text, keys(prepared)) == (text, [])


def test_what_is_repeated_gives_way_to_the_budget():
    roomy = prepare("Which city are the Leafs in?", TEAMS)
    tight = prepare("Which city are the Leafs in?", TEAMS, max_context_tokens=roomy.context_tokens - 1)
    assert (tight.sources[0].text, keys(tight)) == (roomy.sources[0].text, [])


FILES = {
    "handbook.txt": "The beekeeping handbook was written by Ilse Varga. It has ninety pages.",
    "Ilse Varga.txt": "She keeps forty hives. She was born in Sopron.",
    "Omar Reyes.txt": "He was born in Cadiz. He mends boats.",
    "roof.txt": "The roof repair is led by Tomas Brandt. It starts in May.",
    "staff.csv": "Name | Phone extension\nAda Nowak | 211\nTomas Brandt | 347\nLi Wei | 118",
    "History.txt": "The mill was founded in 1820.",
    "brochure.txt": "The brochure tells the history of the bakery on Oak Lane.",
}


def ask_files(question, **options):
    """A search by words alone, which gives only what shares the most with the query."""
    searches = []

    def retrieve(query, limit):
        searches.append(query)
        shared = {name: len(set(terms(query)) & set(terms(f"{name} {text}"))) for name, text in FILES.items()}
        return [Passage(FILES[name], name) for name in FILES if shared[name] == max(shared.values())]

    prepared = Grounder(retrieve, **options).prepare([user(question)])
    return [source.title for source in prepared.sources], keys(prepared), searches


@pytest.mark.parametrize(
    ("question", "titles", "key"),
    [
        (
            "Where was the writer of the beekeeping handbook born?",
            ["handbook.txt", "Ilse Varga.txt"],
            "Sopron",
        ),
        ("What is the phone extension of whoever led the roof repair?", ["roof.txt", "staff.csv"], "347"),
    ],
)
def test_a_name_in_the_best_passage_is_searched_with_the_words_left_over(question, titles, key):
    found, lines, searches = ask_files(question)
    assert (found, len(searches)) == (titles, 2)
    assert key in lines[-1]
    assert ask_files(question, top_k=1)[0] == titles[:1]


@pytest.mark.parametrize("rerank", [None, judge_for("sawmill", [])])
@pytest.mark.parametrize(
    ("lead", "other", "title"),
    [
        (
            "The sawmill was lost in the Great flood of Arden.",
            "The mayor was Li Wei.",
            "Great flood of Arden",
        ),
        ("The sawmill was lost in a flood.", "Its mayor Li Wei rebuilt Brandt Works.", "Arden"),
    ],
)
def test_either_passage_may_name_the_other(lead, other, title, rerank):
    passages = [
        Passage(lead, "Brandt Works.txt"),
        Passage("The mayor was Omar Reyes.", "Cadiz.txt", score=0.5),
        Passage(other, f"{title}.txt", score=0.4),
    ]
    grounder = Grounder(lambda query, limit: passages, rerank=rerank)
    assert keys(grounder.prepare([user("Who was mayor when the sawmill was lost?")]))[-1] == other


def test_a_question_that_its_passage_covers_is_searched_once():
    found, _, searches = ask_files("Who has written the beekeeping handbook?")
    assert (found, len(searches)) == (["handbook.txt"], 1)


def test_a_common_word_is_no_name_to_hop_on():
    assert ask_files("When was the bakery in the brochure founded?")[0] == ["brochure.txt"]


def test_the_least_score_holds_in_a_file_that_is_named_too():
    passages = [Passage("The rent is 700 euros.", "flat.txt", file_id="a", score=0.4)]
    files = [ShelvedFile("a", "flat.txt")]
    shelf = SimpleNamespace(files=lambda: files, unread=list, search=lambda *_: passages)

    def found(least):
        grounder = Grounder(shelf.search, shelf=shelf, min_score=least)
        return len(grounder.prepare([user("What is the rent in flat.txt?")]).sources)

    assert (found(0.3), found(0.5)) == (1, 0)


@pytest.mark.parametrize(
    ("model", "is_small"),
    [
        ("granite-4.0-350m", True),
        ("granite4:350m", True),
        ("SmolLM2-360M.gguf", True),
        ("granite-3.3-8b", False),
    ],
)
def test_a_small_model_is_told_last_how_to_answer(model, is_small):
    grounder = in_the_style_of(model, Grounder(lambda query, limit: [Passage(TEAMS)]))
    prompt = grounder.prepare([user("Where are the Leafs?")]).prompt
    assert prompt.endswith("in the words of that passage." if is_small else "Where are the Leafs?")
    assert "Team: Leafs; City: Toronto" in prompt
    assert "Be terse." in replace(grounder, instructions="Be terse.").prepare([user("Leafs?")]).prompt


@pytest.mark.parametrize(("padding", "times"), [("", 2), (" I ask for a friend." * 20, 1)])
def test_a_small_model_reads_a_short_question_before_the_passage_too_within_the_budget(padding, times):
    grounder = in_the_style_of("smollm2-135m", Grounder(lambda query, limit: [Passage(TEAMS)], len))
    question = f"Where are the Leafs?{padding}"
    prepared = grounder.prepare([user(question)])
    assert prepared.prompt.count(question) == times
    bare = grounder.layout("", [], question)
    assert prepared.context_tokens == len(grounder.layout("", prepared.sources, question)) - len(bare)


@pytest.mark.parametrize(
    ("follow_up", "key"),
    [
        ("Which licence does it have?", "Quill has the Zlib licence."),
        ("Who drew it, again?", "The Quill typeface was drawn by Ada Brandt in Leeds."),
        ("Who designed the typeface?", "The Quill typeface was drawn by Ada Brandt in Leeds."),
    ],
)
def test_the_line_that_gave_the_last_answer_gives_way_to_one_with_the_follow_ups_words(follow_up, key):
    said = "The Quill typeface was drawn by Ada Brandt in Leeds."
    passage = Passage(f"{said} Volunteers keep it up. Ten weights exist. Quill has the Zlib licence.")

    def shared_words(query, text):
        return 2.0 * len(set(terms(query)) & set(terms(text)))

    history = [user("Who made the Quill typeface?"), {"role": "assistant", "content": said}]
    grounder = Grounder(lambda query, limit: [passage], rerank=shared_words)
    assert keys(grounder.prepare([*history, user(follow_up)])) == [key]


@pytest.mark.parametrize(
    ("follow_up", "key"),
    [
        ("And its city?", "Team: Flyers; City: Philadelphia"),
        ("And its city and cups?", "Team: Flyers; City: Philadelphia; Cups: 2"),
    ],
)
def test_a_row_is_repeated_without_the_column_that_was_asked_for_before(follow_up, key):
    passage = Passage(TEAMS, layout=Layout(tables=((0, len(TEAMS)),)))
    history = [user("How many cups do the Flyers have?"), {"role": "assistant", "content": "Two."}]
    assert keys(Grounder(lambda query, limit: [passage]).prepare([*history, user(follow_up)])) == [key]


@pytest.mark.parametrize(
    ("paths", "question", "repeated"),
    [
        (["Mill Lane/lease.md", "Rua Nova/lease.md"], "What is the rent at Rua Nova?", [1]),
        (["log/2029-07-03.md", "log/2029-07-04.md"], "What was the rent on 4 July 2029?", [1]),
        (["Mill Lane/lease.md", "Rua Nova/lease.md"], "What is the rent at Mill Lane and Rua Nova?", [0, 1]),
        (["Mill Lane/lease.md", "Rua Nova/lease.md"], "What is the rent?", [0, 1]),
        (["letter.md", "Rua Nova/lease.md"], "What is the rent at Rua Nova?", [1]),
    ],
)
def test_of_a_series_of_files_only_those_that_the_question_means_are_repeated(paths, question, repeated):
    lines = ["The rent is 875 euros.", "The rent is 610 euros."]
    passages = [Passage(line, path=path, file_id=path) for line, path in zip(lines, paths, strict=True)]
    grounder = Grounder(lambda query, limit: passages, rerank=judge_for("rent", []))
    prepared = grounder.prepare([user(question)])
    assert (sorted(keys(prepared)), len(prepared.sources)) == (sorted(lines[at] for at in repeated), 2)


def test_the_other_days_of_a_diary_are_not_shown():
    days = {"2029-07-04.md": "Picked the cherries.", "2029-07-03.md": "Oiled the hinges."}
    passages = [Passage(text, title=name, file_id=name) for name, text in days.items()]
    prepared = Grounder(lambda query, limit: passages).prepare([user("What did I do on 4 July 2029?")])
    assert [source.text for source in prepared.sources] == ["Picked the cherries."]


@pytest.mark.parametrize(
    ("question", "favourite", "expected"),
    [
        ("Which tool drains a tank?", "drains", ["- tk-empty: drains a tank"]),
        ("Which tool fills a tank?", "fills", ["- tk-top: fills a tank"]),
        ("Which tools are there for a tank?", "drains", TOOLS),
        ("Which tools are supplied?", "supplied", TOOLS),
    ],
)
def test_an_item_is_repeated_alone_only_if_the_question_singles_it_out(question, favourite, expected):
    assert keys(prepare(question, "\n".join(TOOLS), rerank=judge_for(favourite, []))) == expected


@pytest.mark.parametrize("rerank", [None, judge_for("kilos", [])])
def test_a_follow_up_is_declined_when_a_retriever_gives_only_blank_passages(rerank):
    grounder = Grounder(lambda query, limit: [Passage(" ", title="pump.txt")], rerank=rerank)
    said = [
        user("How heavy is the pump?"),
        {"role": "assistant", "content": "Nine."},
        user("And its colour?"),
    ]
    assert grounder.prepare(said).fixed_answer == Grounder.no_match_answer


def test_a_named_file_is_the_only_source_though_the_retriever_gives_no_ids():
    texts = {
        "lease.txt": "The rent is due monthly.",
        "pets.txt": "Cats sleep.",
        "shop.txt": "The rent is 900.",
    }
    passages = [Passage(text, title=title) for title, text in texts.items()]
    grounder = Grounder(lambda query, limit: passages[:limit], top_k=2, rerank=judge_for("900", []))
    sources = grounder.prepare([user("What is the rent in lease.txt?")]).sources
    assert [source.title for source in sources] == ["lease.txt"]
