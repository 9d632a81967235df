"""`rushlight_rag` with no server around it."""

import inspect
import re
from pathlib import Path

import pytest

import rushlight_rag

RELEASED_ARGUMENTS = {
    "Citation": "start_index end_index source quote method",
    "Citations": "attached unresolved",
    "GroundedAnswer": "text citations sources failure",
    "Grounder": """retrieve count_tokens top_k max_context_tokens max_source_characters min_similarity mode
        on_failure no_match_answer instructions layout keywords needs_search build_query""",
    "InputTooLongError": "what given limit unit",
    "Passage": "text title url file_id heading page position attributes score similarity",
    "Prepared": "messages fixed_answer query sources context_tokens failure",
    "Source": "number passage text quotes",
}


def test_the_example_in_the_manual_runs(serve, script, capsys):
    manual = (Path(__file__).parents[2] / "docs" / "retrieval.md").read_text("utf-8")
    example = re.search(r"## The library alone.*?```python\n(.*?)```", manual, re.DOTALL)[1]
    server = serve(script, aliases={"smollm2-360m": "tiny"})
    example, addresses = re.subn(r"http://127\.0\.0\.1:8642", server.url, example)
    assert addresses == 1
    script.say("Two years.")

    exec(example, names := {})
    names["client"].close()

    assert len(list(filter(None, example.splitlines()))) <= 10
    assert capsys.readouterr().out == "Two years. [('pump.txt', 'Its warranty lasts two years.')]\n"


def test_every_public_name_resolves():
    names = rushlight_rag.__all__
    assert [getattr(rushlight_rag, name).__name__ for name in names] == names


@pytest.mark.parametrize("name", RELEASED_ARGUMENTS)
def test_released_arguments_keep_their_names_and_places(name):
    arguments = RELEASED_ARGUMENTS[name].split()
    bound = inspect.signature(getattr(rushlight_rag, name)).bind(*arguments)
    assert bound.arguments == {argument: argument for argument in arguments}
