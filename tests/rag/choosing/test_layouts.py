"""Where the sources, the question and the instructions stand in the prompt."""

import re
from dataclasses import replace

import pytest

from rushlight.chat.backends.grounded.styles import in_the_style_of
from rushlight_rag import Grounder, Passage
from tests.rag.asking import user
from tests.rag.choosing.preparing import TEAMS, keys


@pytest.mark.parametrize(
    ("question", "order"), [("Where do bugs go?", [2, 1]), ("Explain the bugs.", [1, 2])]
)
def test_the_best_source_is_read_last_though_no_line_is_repeated(question, order):
    passages = [Passage("Bugs go to the list."), Passage("Bugs go to the tracker.", score=0.95)]
    prepared = Grounder(lambda query, limit: passages).prepare([user(question)])
    assert (keys(prepared), [int(n) for n in re.findall(r"\[(\d)]", prepared.prompt)]) == ([], order)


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


ENGLISH = "The warranty of the pump lasts two years, and it does not cover frost."
GERMAN = "Die Garantie der Pumpe gilt zwei Jahre, und sie deckt keinen Frost ab."
JAPANESE = "ポンプの保証期間は二年です。"


@pytest.mark.parametrize(
    ("question", "source", "told"),
    [
        ("Wie lange gilt die Garantie?", GERMAN, "German"),
        ("Wann endet Garantie?", GERMAN, "German"),
        ("Wie lange ist die Garantie für die Pumpe gültig?", ENGLISH, "German"),
        (
            "¿Cuánto dura la garantía?",
            "La garantía de la bomba dura dos años y no cubre los daños.",
            "Spanish",
        ),
        ("Quelle est la durée de la garantie ?", ENGLISH, "French"),
        ("Сколько длится гарантия?", "Гарантия на насос длится два года.", "Russian"),
        ("维生素 A 的保修期多长？", "保修期为两年。", "Chinese"),
        ("保证期间是多少？", JAPANESE, "Chinese"),
        ("保証期間？", JAPANESE, "Japanese"),
        ("how-to.md 的保修期多长？", "保修期为两年。", "Chinese"),
        ("How long is the warranty?", GERMAN, None),
        ("What war in Ireland was it?", GERMAN, None),
        ("What's the party's take on a warranty?", ENGLISH, None),
        ("pump warranty length", GERMAN, None),
        ("Who prints Die Welt und Der Spiegel?", GERMAN, None),
        ('Meaning of "wie lange ist die Garantie"?', GERMAN, None),
        ("What is 保修期?", "保修期为两年。", None),
        ("Wie lange gilt die Garantie? Bitte auf Englisch.", GERMAN, None),
    ],
)
def test_a_small_model_is_told_the_questions_language_unless_that_is_english_or_in_doubt(
    question, source, told
):
    grounder = in_the_style_of("granite-4.0-350m", Grounder(lambda query, limit: [Passage(source)]))
    sources = grounder.prepare([user(source)]).sources
    prompt = grounder.layout(grounder.instructions, sources, question)
    assert f"\nAnswer {f'in {told}, ' if told else ''}with a complete sentence" in prompt
