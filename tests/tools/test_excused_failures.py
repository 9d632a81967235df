"""`make test-clients` excuses a model that loops inside a string. It must excuse no fault of the server's."""

from types import SimpleNamespace

import pytest
from pydantic import BaseModel

from tests.clients.skill import is_an_endless_joke
from tests.support.server import HELLO

LOOP = "ha ha " * 40


class Joke(BaseModel):
    setup: str
    punchline: str


def through_langchain(ai_msg):
    raise ValueError("Structured Output response does not have a 'parsed' field")


def test_only_a_reply_that_keeps_to_the_schema_and_loops_is_excused(server, script):
    client = server.openai
    for text, excused in [
        ('{"setup": "' + LOOP, True),
        ('{"setup": "Why?", "punchline": "' + LOOP, True),
        (LOOP, False),
        ('```json\n{"setup": "' + LOOP, False),
        ('{"joke": "' + LOOP, False),
        ('{"setup": 1, "punchline": "' + LOOP, False),
        ('{"setup": "' + LOOP + '"}', False),
        ('{"setup": "Why', False),
        ('{"setup": "' + " ".join(map(str, range(80))), False),
    ]:
        cap = len(text)  # The tokens are bytes.
        for ask, options in [
            (client.chat.completions.parse, {"messages": HELLO, "response_format": Joke, "max_tokens": cap}),
            (client.responses.parse, {"input": HELLO, "text_format": Joke, "max_output_tokens": cap}),
        ]:
            script.say(text + " ")
            with pytest.raises(Exception, match=r"length limit|validation error") as failure:
                ask(model="tiny", **options)
            assert is_an_endless_joke(failure) == excused, text
        with pytest.raises(ValueError, match="parsed") as failure:
            through_langchain(SimpleNamespace(text=text))
        assert is_an_endless_joke(failure) == excused, text
