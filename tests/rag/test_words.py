"""Dates, codes, names and languages, however they are spelt."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rushlight_rag import Passage
from rushlight_rag.ground.match.subjects import subjects
from rushlight_rag.index.names import may_name_a_file, named_files
from rushlight_rag.index.query import read_query
from rushlight_rag.index.terms import indexed_terms
from rushlight_rag.index.words.dates import find_dates
from rushlight_rag.index.words.stems import language_of
from rushlight_rag.index.words.tokens import normalise


def readings(text):
    return [sorted(date.readings) for date in find_dates(text)]


@pytest.mark.parametrize(
    "spelling",
    [
        *["2029-11-23", "2029/11/23", "notes_2029_11_23.md", "IMG_20291123_0930", "2029-11-23T09:30"],
        *["23.11.2029", "23. 11. 2029", "23/11/2029", "11/23/2029", "11/23/29", "23.11.29", "23-Nov-29"],
        *[
            "23 November 2029",
            "the 23rd of november, 2029",
            "Nov. 23, 2029",
            "November 23rd 2029",
            "23NOV2029",
        ],
        *[
            "23. November 2029",
            "23 de noviembre de 2029",
            "23 ноября 2029 года",
            "2029年11月23日",
            "2029년 11월 23일",
        ],
    ],
)
def test_a_day_is_read_in_any_spelling(spelling):
    assert readings(f"Due: {spelling}.") == [["2029-11-23"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4/7/2029", [["2029-04-07", "2029-07-04"]]),
        ("4.7.2029", [["2029-07-04"]]),
        ("from 4 July to August 2, and in März 2030", [["--07-04"], ["--08-02"], ["2030-03"]]),
        ("version 1.2.10 at 10.0.12.11, of which 5 may fail; 31 February 2029; 30 marches", [["2029-02"]]),
    ],
)
def test_partial_and_ambiguous_dates(text, expected):
    assert readings(text) == expected


def holds(text, query):
    held = set(indexed_terms(text, language_of(text) or "en")[0])
    return all(word.terms for word in read_query(query, held.intersection).words)


@pytest.mark.parametrize(
    "spellings",
    [
        ["KT-4471", "KT4471", "kt 4471", "KT_4471", "ＫＴ－４４７１"],
        ["INV-2029-0042", "INV20290042", "INV 2029 0042", "inv/2029/0042"],
        ["020 7946 0958", "02079460958", "020-7946-0958"],
        ["12,500", "12500", "12.500"],
        ["SalesReport", "sales_report", "Sales Report", "sales-report"],
        ["Wi-Fi", "wifi", "WiFi"],
        ["Żółć Straße", "zolc strasse"],
        ["4 July 2029", "2029-07-04", "04.07.2029", "July 4th, 2029", "4 juillet 2029"],
    ],
)
def test_each_spelling_finds_every_other(spellings):
    assert [(a, b) for a in spellings for b in spellings if not holds(f"See {a} here.", b)] == []


@pytest.mark.parametrize(
    ("text", "query", "is_found"),
    [
        *[("photosynthesis", "photosynthesis"[:length], True) for length in range(4, 13)],
        *[
            ("a warranty", typo, True)
            for typo in ["warrenty", "waranty", "warrantty", "warrnaty", "qarranty"]
        ],
        ("гарантия", "горантия", True),
        ("Die Bücher liegen auf dem Tisch.", "Buch", True),
        ("Les chevaux sont dans le pré.", "cheval", True),
        ("Los niños cantaban en la calle.", "cantar", True),
        ("Отчёты лежат в папках.", "папкой", True),
        ("犬と散歩する", "犬", True),
        ("집에 갑니다", "집", True),
        ("KT-4471", "KT-4472", False),
        ("KT-4471", "KT4472", False),
        ("1.5", "15", False),
        ("Iraq", "Iran", False),
        ("Gambia", "Zambia", False),
        ("2029-07-04", "5 July 2029", False),
    ],
)
def test_beginnings_typos_and_stems_find_their_word_and_no_other(text, query, is_found):
    assert holds(text, query) == is_found


PATHS = [
    *[
        "plan.md",
        "plan-old.md",
        "Q3_Budget.xlsx",
        "MeetingNotes.docx",
        "Makefile",
        "年度报告.pdf",
        "2029-07-04.md",
    ],
    *[
        "Tenants/Rua Nova/lease.pdf",
        "Tenants/Mill Lane/lease.pdf",
        "Tenants/Mill Lane/keys.txt",
        "Übersicht.md",
    ],
]
FILES = [Passage("", path.rpartition("/")[2], path=path) for path in PATHS]


@pytest.mark.parametrize(
    ("question", "paths"),
    [
        ("Summarise plan.md.", ["plan.md"]),
        ("What is in PLAN-OLD.MD?", ["plan-old.md"]),
        ("Compare plan.md with plan old.md", ["plan.md", "plan-old.md"]),
        ("Totals in q3 budget xlsx?", ["Q3_Budget.xlsx"]),
        ("Totals in Q3_Budget?", ["Q3_Budget.xlsx"]),
        ("Totals in q3_bugdet.xlsx?", ["Q3_Budget.xlsx"]),
        ("Who is in meeting.docx?", ["MeetingNotes.docx"]),
        ("What do the meeting notes say about lunch?", ["MeetingNotes.docx"]),
        ("Which targets has the Makefile?", ["Makefile"]),
        ("请总结年度报告.pdf的内容", ["年度报告.pdf"]),
        ("Was steht in der Datei Ubersicht?", ["Übersicht.md"]),
        ("What is the rent in the Rua Nova lease.pdf?", ["Tenants/Rua Nova/lease.pdf"]),
        ("What is the rent in tenants\\mill-lane\\lease.pdf?", ["Tenants/Mill Lane/lease.pdf"]),
        ("Who has keys, going by the mill lane folder?", PATHS[8:10]),
        ("What is the plan for the keys?", []),
        ("Where are the plan files kept?", []),
        ("What is in q4_budget.xlsx or plan.pdf?", []),
    ],
)
def test_the_files_that_a_question_names_outright(question, paths):
    naming = named_files(question, FILES)
    assert ([file.path for file in naming.files] if naming.explicit else []) == paths
    assert may_name_a_file(question) or not paths


def test_a_name_in_plain_words_or_as_another_date_is_not_outright():
    for question, path in [("Sum up the Q3 budget", PATHS[2]), ("And on 4 July 2029?", PATHS[6])]:
        naming = named_files(question, FILES)
        assert ([file.path for file in naming.files], naming.explicit) == ([path], False)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Does the Kestrel 400 take a KT-4471 on Mondays?", ["Kestrel 400", "KT-4471"]),
        ("Nimbus Ltd: what was the profit in Q3 of FY2029, in EUR?", ["Nimbus"]),
        ("Hi, I'm Anna. Explain in French who the CEO is.", []),
        ("Hello there, Tell me the rent", []),
        ("Wie schwer ist die Borealis-Pumpe?", ["Borealis"]),
        ("What Is The Notice Period?", []),
        ("WHERE IS THE KEY", []),
        ("Was it 15000 or 250ml on 23.11.2029, in the mid-1990s?", []),
        ("Wie hoch ist die Miete bei der Firma Nimbus?", ["Nimbus"]),
        ("Сколько стоит насос Борей?", ["Борей"]),
        ("请问星河公司的KT4471多少钱？", ["星河", "KT4471"]),
        ("What is in budget.xlsx?", ["budget.xlsx"]),
    ],
)
def test_what_a_question_names(question, expected):
    assert [subject.text for subject in subjects(normalise(question))] == expected


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(
        st.sampled_from([*"aZ09 .-/\n²٣İßя猫の집ก\u0301\u0640\u093f\ud83d\0", "May", "2029"]), max_size=20
    )
)
def test_any_text_holds_its_own_words(parts):
    text = "".join(parts)
    assert holds(text, text)
    named_files(text, [Passage("", text, path=text)])
    assert all(subject.text.strip() for subject in subjects(normalise(text)))
