"""What every client is asked. cases.mjs is the same for Node."""

import os

from pydantic import BaseModel

MODEL = os.environ.get("CLIENTS_MODEL", "smollm2-360m")
EMBEDDER = "all-minilm-l6-v2"
UNKNOWN_MODEL = "no-such-model"

CAPITAL = "Name the capital of France."
WEATHER = "What is the weather in Oslo?"
FORECAST = "It is snowing in Oslo."
PERSON = "Ada is 36 years old. Give her name and age."
DOCUMENT = "The Aquilo pump is made in Porto. The warranty of the Aquilo pump lasts two years."
WARRANTY = "How long does the warranty of the Aquilo pump last?"
TEXTS = ["A cat sleeps.", "A kitten naps.", "Taxes are due."]
TOO_LONG = "word " * 20_000
MOST_TURNS = 4  # of a tool loop, for clients that would let a small model repeat its call for minutes


class Person(BaseModel):
    name: str
    age: int


ADA = Person(name="Ada", age=36)


def asking(content):
    return [{"role": "user", "content": content}]


def weather_tool():
    """A tool, and the cities that it has been called with."""
    cities = []

    def get_weather(city: str) -> str:
        """Get the weather in a city."""
        cities.append(city)
        return FORECAST

    return get_weather, cities


def check_tool_loop(cities, answer):
    """Which words of the forecast the model repeats is a near tie, which the CPU's rounding decides."""
    assert cities == ["Oslo"], answer
    assert answer.strip()
    assert "tool_call" not in answer


def check_stream(pieces):
    assert len([piece for piece in pieces if piece]) > 1
    assert "Paris" in "".join(pieces)


def check_embeddings(vectors):
    cat, kitten, taxes = vectors
    assert len(cat) == 384
    assert _dot(cat, kitten) > _dot(cat, taxes) + 0.2


def _dot(first, second):
    return sum(a * b for a, b in zip(first, second, strict=True))
