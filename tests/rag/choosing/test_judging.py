"""Which lines a cross-encoder reads, and which it has shown."""

import pytest

from rushlight_rag import Grounder, Passage
from rushlight_rag.index.terms import terms
from tests.rag.asking import user
from tests.rag.choosing.preparing import MANUAL, judge_for, keys, prepare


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
    ("answer", "follow_up", "is_told"),
    [
        ("The pump is made in Porto.", "How long is it tested for leaks?", False),
        ("The pump is made in Porto.", "And how?", True),
        ("Porto.", "How long is it tested for leaks?", True),
    ],
)
def test_a_last_answer_in_a_whole_sentence_is_kept_from_the_judges_unless_it_is_needed(
    answer, follow_up, is_told
):
    judged, extracted = [], []
    grounder = Grounder(
        lambda query, limit: [Passage(MANUAL)],
        rerank=lambda query, text: judged.append(query) or 0.0,
        extract=lambda query, text: extracted.append(query) or [],
    )
    said = [user("Where is the pump made?"), {"role": "assistant", "content": answer}, user(follow_up)]
    grounder.answer(said, lambda messages: "Each pump is tested for an hour.")
    assert (answer in judged[0], "pump" in judged[0]) == (is_told, True)
    assert any(answer in query for query in extracted) == is_told
