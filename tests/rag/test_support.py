"""Which sentences the sources bear out: by their figures, dates and names, and by what those are said of."""

from dataclasses import replace

import pytest

from rushlight_rag import Grounder, Passage
from rushlight_rag.ground.sources import Source
from rushlight_rag.ground.units import split_units
from tests.rag.asking import user


def judged(question, answer, *passages):
    """With every passage shown whole."""
    sources = []
    for number, each in enumerate(passages, 1):
        passage = Passage(each) if isinstance(each, str) else each
        spans = tuple((unit.start, unit.end) for unit in split_units(passage))
        sources.append(
            Source(number, passage, passage.text, tuple(passage.text[a:b] for a, b in spans), spans)
        )
    grounder = Grounder(lambda query, limit: [source.passage for source in sources])
    return grounder.cite(
        replace(grounder.prepare([user(question)]), sources=sources, fixed_answer=None), answer
    )


def faults(*arguments):
    found = judged(*arguments)
    assert bool(found.attached) != bool(found.unsupported)
    return [word for span in found.unsupported for word in span.words or ["all"]]


@pytest.mark.parametrize(
    ("source", "same", "other"),
    [
        ("1,250", "1250", "1,205"),
        ("1.250,50 €", "€1,250.5", "$1,250.50"),
        ("1 250", "one thousand two hundred and fifty", "one thousand two hundred"),
        ("12,34,567", "1234567", "234567"),
        ("١٢٥٠", "１２５０", "१२५१"),
        ("一千二百五十", "1250", "一千二百"),
        ("3.5万", "35,000", "3,500"),
        ("2,500,000", "2.5 million", "2.5 billion"),
        ("$4.2bn", "4,2 Milliarden", "4.2 million"),
        ("achtundzwanzig", "двадцать восемь", "twenty-nine"),
        ("quatre-vingt-dix", "90", "80"),
        ("two years", "2 Jahre", "two weeks"),
        ("a month", "one month", "one year"),
        ("两年", "2 years", "三年"),
        ("7.50%", "7.5 percent", "75%"),
        ("the 3rd", "the third", "the fourth"),
        ("14:30", "2:30 pm", "14:20"),
        ("v3.11.2", "3.11.2", "3.11.4"),
        ("2031-03-06", "6 March 2031", "7 March 2031"),
        ("06.03.2031", "March 2031", "April 2031"),
        ("6 марта 2031", "2031年3月6日", "2031年6月3日"),
        ("2031-03-06", "in March", "in June"),
        ("March 6th, 2031", "2031", "2013"),
        ("3 May, as all through 2031", "3 May 2031", "3 May 2030"),
        ("Müller", "Mueller", "Miller"),
        ("в Твери", "Tver", "Tula"),
        ("北京", "Beijing", "Nanjing"),
        ("Αθήνα", "Athina", "Patra"),
        ("Canada", "Canadian", "Cambodian"),
        ("Israel", "Israelis", "Iraqis"),
        ("170 °C", "170 degrees Celsius", "170 degrees Fahrenheit"),
        ("--dry-run", "`--dry-run`", "`--dry-mode`"),
        ("/etc/pump/main.conf", "/etc/pump", "/etc/main/pump.conf"),
        ("max\\_flow", "MAX_FLOW", "flow_max"),
        ("--dry-run", "--dry-run", "--dry"),
        ("pump_max_flow", "pump_max_flow", "max_flow"),
        ("_max_flow_", "max_flow", "max_flo"),
        ("https://example.com/api/pumps", "/api/pumps", "/api/pump"),
        ("ines_duarte@example.com", "ines_duarte@example.com", "ines_duarte@example.org"),
        ("Australia", "AUSTRALIA", "Austria"),
        ("the United States", "the U.S.", "the UK"),
        ("WHO", "the World Health Organization", "the World Trade Organization"),
        ("XJ-900", "XJ900", "XJ-901"),
        ("Ana O’Neil", "Ana O'Neil's", "Eva O'Neil"),
        ("Daniel", "Daniel's", "Daniela"),
        ("Daniela", "DANIELA", "Daniel"),
        ("Mario Rossi", "M. Rossi", "Maria Rossi"),
        ("Julia Roth", "Julia K. Roth", "Julian Roth"),
        ("Tom Reeve", "T. Reeve", "J. Reeve"),
        ("Martinez", "Martínez", "Martin"),
        ("NetApp", "Net App", "Netapps Two"),
        ("CPython", "Python", "Jython"),
        ("Henry VIII", "Henry", "Henry VI"),
        ("Plan C", "plan C", "Plan B"),
        ("Ines Duarte and Tom Reeve", "Tom Reeve", "Ines Reeve"),
        ("1/2", "0.5", "2"),
        ("3/4", "¾", "3"),
        ("2½ years", "two and a half years", "2 years"),
        ("1 1/2 hours", "1.5 hours", "1 hour"),
        ("two thirds", "2/3", "two"),
        ("四分之三", "three quarters", "4"),
        ("4/5", "4 out of 5", "5"),
        ("3 of 4", "3/4", "1/4"),
        ("50/60 Hz", "60", "55"),
        ("the third quarter", "the 3rd quarter", "3/4"),
        ("3.11.4", "3.11", "11"),
        ("12\u00a0500", "12,500", "500"),
        ("CO2 in 40 m2", "40 m2", "2"),
    ],
)
def test_a_figure_date_or_name_counts_however_it_is_spelt(source, same, other):
    question, text = "What is the entry?", f"The entry is {source} for now."
    assert faults(question, f"The entry is {same} now.", text) == []
    assert faults(question, f"The entry is {other} now.", text) != []


@pytest.mark.parametrize(
    "answer",
    [
        "1. The permit costs 20 euros.",
        "**Monthly Charge**: the permit costs 20 euros.",
        "According to Source 1, no one pays more than 20 euros for a permit.",
        "Typically a permit costs 20 euros, once you have asked.",
        "Die Genehmigung für den Parkplatz kostet 20 Euro.",
        "See page 4 of parking.txt: a permit costs 20 euros.",
    ],
)
def test_what_only_looks_like_a_figure_or_a_name_is_let_be(answer):
    passage = Passage("A permit costs 20 euros.", title="parking.txt", page=4)
    assert faults("How much is a permit?", answer, passage) == []


FLAT = "The rent is 980 euros. The deposit is 1960 euros. Water costs 30 euros, and power costs 45 euros."
RELEASES = (
    "Version | Name | Released | Ends\n"
    + "11 | Otter | 2021-08-14 | 2024-08-14\n12 | Heron | 2023-06-10 | 2026-06-10"
)
ACCOUNTS = " | Year ended | \n | 2019 | 2018\nSales | 4,100 | 3,900\nCosts | 2,700 | 2,650"
ROWAN = Passage("Flat at Rowan Street. The rent is 980 euros.", title="a.txt")
MAPLE = Passage("Flat at Maple Street. The rent is 940 euros.", title="b.txt")
PEOPLE = "The manual was written by Ines Duarte. The founder, Tom Reeve, died in 1990."


@pytest.mark.parametrize(
    ("question", "right", "wrong", "passages"),
    [
        ("What is the deposit?", "The deposit is 1960 euros.", "The deposit is 980 euros.", [FLAT]),
        ("What is the deposit?", "1960 euros", "980 euros", [FLAT]),
        ("What does power cost?", "Power costs 45 euros.", "Power costs 30 euros.", [FLAT]),
        ("When was Heron released?", "On 10 June 2023.", "On 14 August 2021.", [RELEASES]),
        ("When was Heron released?", "It was released in 2023.", "It was released in 2026.", [RELEASES]),
        ("What were the sales in 2018?", "$3,900 million", "$4,100 million", [ACCOUNTS]),
        ("What is the rent at Rowan Street?", "980 euros.", "940 euros.", [MAPLE, ROWAN]),
        (
            "What is the rent?",
            "At Maple Street it is 940 euros.",
            "At Rowan Street it is 940 euros.",
            [MAPLE, ROWAN],
        ),
        ("Who wrote the manual?", "Ines Duarte wrote the manual.", "Tom Reeve wrote the manual.", [PEOPLE]),
        (
            "Who is Welsh, Tom Reeve or Ines Duarte?",
            "Ines Duarte is a Welsh poet who won in 1990.",
            "Tom Reeve is a Welsh poet who won in 1990.",
            ["Ines Duarte is a Welsh poet who won in 1990.", "Tom Reeve is a painter."],
        ),
        (
            "When does it open?",
            "It opens on 16 July 2031.",
            "It opens on 16 July 2030.",
            ["In 2030 they said that it opens in 2031. It opens on 16 July."],
        ),
        (
            "Who signed?",
            "Both Ines Duarte and Tom signed.",
            "Both Eva Duarte and Tom signed.",
            ["Ines Duarte signed with Tom."],
        ),
        ("Who died in 1990?", "Reeve died in 1990.", "Walker died in 1990.", ["So Tom Reeve died in 1990."]),
        (
            "Какой залог?",
            "Залог 1960 евро.",
            "Залог 980 евро.",
            ["Аренда стоит 980 евро. Залог равен 1960 евро."],
        ),
        ("押金是多少？", "押金是1960元。", "押金是980元。", ["房租是980元。押金是1960元。"]),
        ("水泵在哪里制造？", "水泵在北京制造。", "水泵在上海制造。", ["这种水泵在北京制造。"]),
        (
            "What is the limit?",
            "The limit in Oakbase is 1000.",
            "The limit in Firbase is 1000.",
            ["In Oakbase the limit is 1000."],
        ),
        (
            "Who wrote the manual?",
            "Tom Reeve died in 1990.",
            "The manual was written by Tom Reeve.",
            ["Tom Reeve died in 1990.", "The manual has nine chapters."],
        ),
    ],
)
def test_what_is_there_only_about_something_else_bears_nothing_out(question, right, wrong, passages):
    assert faults(question, right, *passages) == []
    assert faults(question, wrong, *passages) != []


@pytest.mark.parametrize(
    ("question", "source", "answer"),
    [
        (
            "Gdzie jest pompa?",
            "Kraków to jest miasto, w którym się znajduje ta pompa.",
            "Pompa jest w Krakowie.",
        ),
        ("Where is the pump?", "La pompa si trova a Milano, che è una città.", "The pump is in Milan."),
    ],
)
def test_a_name_has_other_endings_in_its_cases_and_in_another_language(question, source, answer):
    assert faults(question, answer, source) == []


@pytest.mark.parametrize(
    ("question", "source", "right", "wrong", "name"),
    [
        (
            "手册是哪年写的？",
            "手册由李明于1990年编写。",
            "據記載，李明於1990年撰寫了它。",
            "张伟于1990年写了它。",
            "张伟",
        ),
        (
            "谁写了手册？",
            "手册由周明于1990年编写。",
            "作者是工程师周明，写于1990年。",
            "作者是高峰，写于1990年。",
            "高峰",
        ),
        (
            "水泵产地在哪里？",
            "水泵在北京的工厂制造。",
            "水泵是在首都北京的工厂生产的。",
            "水泵在上海的工厂制造。",
            "上海",
        ),
        (
            "供货价是多少？",
            "华光公司的供货价是90元。",
            "华光这家贸易公司报价90元。",
            "远达公司的供货价是90元。",
            "远达",
        ),
        (
            "誰が書きましたか？",
            "1990年に田中が手引きを書いた。",
            "田中さんが1990年に執筆した。",
            "佐藤が1990年に書いた。",
            "佐藤",
        ),
        (
            "펌프는 어디에서 만드나요?",
            "펌프는 1990년부터 부산에서 만든다.",
            "펌프는 1990년부터 부산에서 생산됩니다.",
            "펌프는 1990년부터 서울에서 만든다.",
            "서울",
        ),
        (
            "من كتب الدليل؟",
            "كتب مازن الدليل عام 1990.",
            "ألف مازن الدليل سنة 1990.",
            "كتب رامي الدليل عام 1990.",
            "رامي",
        ),
        (
            "متى كتب الدليل؟",
            "كتب أحمد الدليل عام 1990.",
            "ألفه احمد سنة 1990.",
            "كتبه خالد عام 1990.",
            "خالد",
        ),
        (
            "أين تصنع المضخة؟",
            "تصنع المضخة في القاهرة منذ 1990.",
            "في الواقع تنتج المضخة بالقاهرة منذ 1990.",
            "تصنع المضخة في دمشق منذ 1990.",
            "دمشق",
        ),
        (
            "पंप कहाँ बनता है?",
            "पंप 1990 से दिल्ली में बनता है।",
            "पंप 1990 से दिल्ली में तैयार होता है।",
            "पंप 1990 से मुंबई में बनता है।",
            "मुंबई",
        ),
    ],
)
def test_a_name_without_capitals_is_told_from_another_wording(question, source, right, wrong, name):
    assert faults(question, right, source) == []
    assert faults(question, wrong, source) == [name]


def test_a_sentence_may_draw_on_two_sources():
    found = judged("Which is dearer?", "Rowan Street costs 980 euros, and Maple Street 940.", MAPLE, ROWAN)
    assert {citation.quote for citation in found.attached} >= {
        "The rent is 980 euros.",
        "The rent is 940 euros.",
    }


def test_a_source_may_speak_of_what_another_names():
    film = Passage("Night Ferry is a film by Ines Duarte.", title="night-ferry.md")
    maker = Passage("She was born in 1950.", title="ines-duarte.md")
    assert (
        faults(
            "When was the maker of Night Ferry born?",
            "The maker of Night Ferry was born in 1950.",
            film,
            maker,
        )
        == []
    )


BOILER = Passage("The boiler was installed in 2027 by Anna Kovacs.", title="boiler.md")
HOMES = Passage("Anna Kovacs lives in Szeged. Tom Baird lives in Dundee.", title="people.md")
OTTER = Passage(
    "The budget is 8,000 euros. The deadline is 2029-07-04. The lead is Ben Okafor.", path="Otter/a.md"
)
STAFF = Passage("Name | Department\nIda Roos | Sales\nBen Okafor | IT", title="staff.csv")


@pytest.mark.parametrize(
    ("question", "form", "right", "wrong", "passages"),
    [
        (
            "Where does the person who installed the boiler live?",
            "The person who installed the boiler lives in {}.",
            "Szeged",
            "Dundee",
            [BOILER, HOMES],
        ),
        (
            "Which department does the lead of Otter work in?",
            "The lead of Otter works in the {} department.",
            "IT",
            "Sales",
            [OTTER, STAFF],
        ),
        (
            "Who installed the boiler?",
            "The boiler was installed by {}.",
            "Anna Kovacs",
            "Tom Baird",
            [BOILER, "Anna Kovacs has met Tom Baird."],
        ),
    ],
)
def test_a_name_that_two_lines_share_carries_a_second_hop(question, form, right, wrong, passages):
    assert faults(question, form.format(right), *passages) == []
    assert faults(question, form.format(wrong), *passages) == [wrong]


@pytest.mark.parametrize(
    ("question", "source", "first", "second", "fault"),
    [
        (
            "Was kostet die Wohnung in der Lindenstraße?",
            "Die Wohnung in der Lindenstraße kostet 850 Euro im Monat. Die Kaution beträgt 2550 Euro.",
            "The apartment in Lindenstraße costs 850 Euro per month.",
            "The deposit is 2550 Euro.",
            "2550 Euro",
        ),
        (
            "Какая гарантия на насос?",
            "Гарантия на насос Волга действует два года. Насос собирают в Твери.",
            "The guarantee is two years.",
            "The pump is assembled in Tver.",
            "Tver",
        ),
    ],
)
def test_in_another_language_only_the_first_sentence_is_held_to_the_question(
    question, source, first, second, fault
):
    assert faults(question, f"{first} {second}", source) == []
    assert faults(question, second, source) == [fault]
    grounder = Grounder(lambda query, limit: [Passage(source)])
    marked = f"{first} [1] {second} [1]"
    assert grounder.answer([user(question)], lambda messages: marked).text == marked
    # A translation inherits the line that the second sentence was cited from.
    prepared = grounder.prepare([user(question)])
    reworked = replace(prepared, question=replace(prepared.question, last_answer=f"{first} {second}"))
    (citation,) = grounder.cite(reworked, "这是上面回答的翻译。").attached
    assert citation.quote == source.partition(". ")[2]


@pytest.mark.parametrize(
    ("question", "answer", "passage", "quotes"),
    [
        (
            "How do I make nano show line numbers?",
            "To make nano show line numbers, use the --linenumbers option.",
            "Using positionlog, making nano keep your place, you need no line number. "
            "Pass --linenumbers to see them.",
            ["Pass --linenumbers to see them."],
        ),
        (
            "Which project is due on 4 July 2029?",
            "The project due on 4 July 2029 is Otter, with a budget of 8,000 euros.",
            OTTER,
            ["The budget is 8,000 euros.", "The deadline is 2029-07-04."],
        ),
        ("Which project is due on 4 July 2029?", "It is Otter.", OTTER, ["The deadline is 2029-07-04."]),
        (
            "Who ran the club?",
            "The club was run by Mara Voss, then Tom Baird.",
            "The club was run by Mara Voss. Tom Baird took over. The club has a boat.",
            ["The club was run by Mara Voss.", "Tom Baird took over."],
        ),
    ],
)
def test_the_quotes_hold_all_that_the_sentence_rests_on(question, answer, passage, quotes):
    assert [citation.quote for citation in judged(question, answer, passage).attached] == quotes


@pytest.mark.parametrize(
    ("question", "answer", "source"),
    [
        (
            "Is there a tool to mend files?",
            "Yes, there is a tool to mend files.",
            "This tool can mend files.",
        ),
        ("Sind Hunde im Haus erlaubt?", "Ja, Hunde sind im Haus erlaubt.", "Hunde sind im Haus erlaubt."),
    ],
)
def test_a_yes_is_no_word_that_the_source_must_have(question, answer, source):
    assert faults(question, answer, source) == []


def test_a_name_in_the_likeliest_line_is_not_outdone_by_one_with_more_of_the_words():
    likeliest = "Send patches to Ines Duarte."
    source = f"{likeliest} Tom Reeve takes the mail for the project."

    def is_cited(keys):
        grounder = Grounder(lambda query, limit: [Passage(source)])
        prepared = grounder.prepare([user("Who takes patches by mail for the project?")])
        sources = [replace(each, keys=keys) for each in prepared.sources]
        return bool(grounder.cite(replace(prepared, sources=sources), "Ines Duarte does.").attached)

    assert (is_cited((likeliest,)), is_cited(())) == (True, False)


def test_the_quote_is_the_row_that_holds_the_answer_with_its_columns():
    (citation,) = judged(
        "Which release ends in 2026?", "The release that ends in 2026 is Heron.", RELEASES
    ).attached
    assert (citation.quote, citation.header) == (RELEASES.splitlines()[2], RELEASES.splitlines()[0])


def test_a_total_that_stands_in_a_sources_text_is_borne_out():
    grounder = Grounder(lambda query, limit: [Passage(ACCOUNTS)])
    prepared = grounder.prepare([user("What are the sales?")])
    (source,) = prepared.sources
    with_total = replace(prepared, sources=[replace(source, text=f"Total: 8000\n{source.text}")])
    assert [len(grounder.cite(each, "Sales come to 8,000.").attached) for each in (prepared, with_total)] == [
        0,
        1,
    ]


@pytest.mark.parametrize(("logit", "is_cited"), [(None, False), (-8.0, False), (3.0, True)])
def test_only_a_cross_encoder_can_tell_that_a_line_with_other_words_is_on_the_same_thing(logit, is_cited):
    rerank = None if logit is None else lambda query, text: logit
    grounder = Grounder(lambda query, limit: [Passage("The rent is 980 euros.")], rerank=rerank)
    answer = grounder.answer([user("What is the payment?")], lambda messages: "The payment is 980 euros.")
    assert (bool(answer.citations), bool(answer.unsupported)) == (is_cited, not is_cited)


def test_a_true_sentence_that_misses_the_question_is_reported_but_not_called_unconfirmed():
    made, lasts = "The pump is made in Porto.", "The pump is covered for two years."
    grounder = Grounder(
        lambda query, limit: [Passage(f"{made} {lasts}")],
        rerank=lambda query, text: -9 if "warranty" in query else 5,
    )

    def answered(text, question="How long is the warranty of the pump?"):
        answer = grounder.answer([user(question)], lambda messages: text)
        assert answer.text == text
        return len(answer.citations), [span.reason for span in answer.unsupported]

    assert answered(made) == (
        0,
        ["The sources have this, but no part of them fits the question."],
    )
    assert answered(f"{lasts} {made}", "How long is the pump covered?") == (2, [])
    assert answered("The pump is covered.", "How is the pump covered?") == (
        0,
        ["This only repeats the question."],
    )
    assert answered("The pump is covered.", "Is the pump covered?") == (1, [])


@pytest.mark.parametrize(
    ("answer", "is_cited"),
    [
        ("The cost of boiler servicing is not specified in the sources.", False),
        ("The passage doesn't explicitly mention the cost of boiler servicing.", False),
        ("The passage states that the cost of boiler servicing is not specified.", False),
        ("The passage states that boiler servicing is not provided in winter.", True),
    ],
)
def test_saying_that_the_sources_lack_the_answer_is_not_cited(answer, is_cited):
    source = "Boiler servicing is not provided in winter. The cost of gas is specified by the supplier."
    found = judged("What is the cost of boiler servicing?", answer, source)
    assert (bool(found.attached), found.unsupported) == (is_cited, ())
