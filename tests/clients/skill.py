"""The one failure that comes from a model's being small, and not from the server. See docs/clients.md."""

import openai
import pydantic
from pydantic_core import from_json

_JOKE = ["setup", "punchline"]
_LEAST_WORDS = 64  # A quarter of the cap. A reply that is cut sooner did not run into it.


def is_an_endless_joke(failure):
    """Whether the reply kept to the schema, and was repeating itself inside a string when it was cut."""
    text = _reply_in(failure) or ""
    try:
        joke = from_json(text, allow_partial="trailing-strings")
        finished = from_json(text, allow_partial=True)
    except ValueError:
        return False
    if not isinstance(joke, dict) or joke == finished or list(joke) != _JOKE[: len(joke)]:
        return False
    if not all(isinstance(value, str) for value in joke.values()):
        return False
    words = joke[_JOKE[len(joke) - 1]].split()
    return len(words) >= _LEAST_WORDS and len(set(words)) < len(words) / 2


def _reply_in(failure):
    match error := failure.value:
        case openai.LengthFinishReasonError():  # from chat
            return error.completion.choices[0].message.content
        case pydantic.ValidationError() if error.errors()[0]["type"] == "json_invalid":  # from Responses
            return error.errors()[0]["input"]
        case ValueError() if message := failure.traceback[-1].locals.get("ai_msg"):  # from LangChain's parser
            return str(message.text)
    return None
