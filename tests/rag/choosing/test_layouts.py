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
