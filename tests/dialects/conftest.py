"""One scripted server with a key and two stores, for every API that is not OpenAI's."""

from dataclasses import dataclass

import pytest

from tests.support.documents import pdf
from tests.support.families import install_bundle
from tests.support.library import add, serving_words

GARDEN = ["Leeks go in the north bed.", "Slugs ate the lettuce."]


@dataclass(frozen=True)
class Fixture:
    key: str = "sesame"
    thinker: str = "qwen3-int4"
    question: str = "How long does the warranty of the pump last?"
    fact: str = "The warranty of the pump lasts 24 months."


@pytest.fixture(scope="session")
def given():
    return Fixture()


@pytest.fixture(scope="module")
def server(module_home, module_script, given):
    install_bundle(module_home, given.thinker)
    with serving_words(
        module_home, script=module_script, api_key=given.key, aliases={"short": "tiny"}
    ) as running:
        docs, other = (running.openai.vector_stores.create(name=name).id for name in ("docs", "me@home"))
        add(running, docs, "pump.txt", f"The pump is made in Porto. {given.fact}")
        add(running, other, "garden.pdf", pdf(*([(12, line)] for line in GARDEN)))
        yield running
