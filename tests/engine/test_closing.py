"""Under a grammar, a model that would never stop is brought to a valid end."""

import json
from itertools import count

import jsonschema
import numpy as np
import pytest

from rushlight.chat.turn import Tool
from rushlight.engine.decode import Decoder
from rushlight.engine.messages import Asked, Load
from tests.support.decoding import run
from tests.support.families import FAMILIES
from tests.support.markup import Bench, parse

ROOM = 6000
STRING, INTEGER, NUMBER = ({"type": name} for name in ("string", "integer", "number"))
NODE = {"$ref": "#"}


class Stubborn:
    """Writes its script. Once it is led off that, it takes the shortest way that it is allowed."""

    max_rows, block_tokens, blocks = 1, ROOM, ()
    can_rewind = can_snapshot = can_share = rounds_alike = False

    def __init__(self, bench, script):
        self.vocab_size, self.end_tokens = bench.rows, frozenset([bench.stop])
        self._script, self._written = [0, *bench.vocabulary.encode(script), bench.stop], []
        self._taste = np.zeros(bench.rows, np.float32)
        self._taste[[bench.stop, *b'"}]7']] = 5, 4, 3, 2, 1

    def append(self, tokens, rows):
        self._written += tokens
        logits = self._taste.copy()
        if self._written == self._script[: len(self._written)]:
            logits[self._script[len(self._written)]] = 10
        return logits[None]


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folders = {name: tmp_path_factory.mktemp("family") for name in FAMILIES}
    benches = {name: Bench(FAMILIES[name], folder) for name, folder in folders.items()}

    def write(script, family="qwen3", asked=Asked(), **options):  # noqa: B008
        bench = benches[family]
        plan, decoder = (
            bench.plan(**options),
            Decoder(Stubborn(bench, script), Load(folders[family], None, ROOM, 1)),
        )
        outcome = run(decoder, [0], ROOM - 1, constraint=plan.constraint, asked=asked)
        decode = bench.vocabulary.decoder()
        return parse(plan, *map(decode, outcome.ids)), outcome.reason

    return write


def holding(value, **keywords):
    return {"type": "object", "properties": {"a": value, "b": INTEGER}, "required": ["a", "b"], **keywords}


def array(items, **keywords):
    return {"type": "array", "items": items, **keywords}


def counting(template):
    numbers = count(1)
    return "".join(template % next(numbers) for _ in range(2000))


@pytest.mark.parametrize(
    ("schema", "script", "most_characters"),
    [
        (holding(INTEGER), '{"a": 1' + "0" * ROOM, 40),
        (holding(NUMBER), '{"a": -0.' + "14159265" * ROOM, 50),
        (holding(NUMBER), '{"a": 2' + "0" * ROOM, 50),
        (holding(NUMBER), '{"a": 1e' + "9" * ROOM, 30),
        (holding(STRING), '{"a": "' + "on and " * ROOM, 550),
        (holding(STRING), '{"a": "' + '河\\"\\n' * ROOM, 800),
        (holding(STRING | {"minLength": 900}), '{"a": "' + "la " * ROOM, 950),
        (holding(STRING | {"pattern": r"^.*\.json$"}), '{"a": "' + "dir/" * ROOM, 550),
        (holding(STRING | {"pattern": "^[a-z]+@[a-z]+[.][a-z]+$"}), '{"a": "' + "a" * ROOM, 550),
        (holding(array(INTEGER)), '{"a": [' + "0, " * ROOM, 550),
        (holding(array(INTEGER, minItems=300)), '{"a": [' + "0, " * ROOM, 950),
        (holding(array(INTEGER)), '{"a": [' + counting("%d, "), 1200),
        (holding(array(STRING)), '{"a": [' + '"red, [blue]", ' * ROOM, 600),
        (holding(array(holding(STRING))), '{"a": [' + counting('{"a": "Item", "b": %d}, '), 1000),
        ({"type": "object"}, "{" + counting('"key %d": true, '), 1000),
        (holding(array(NODE)), '{"a": [' * ROOM, 1200),
        (holding({"anyOf": [NODE, {"type": "null"}]}), '{"a": ' * ROOM, 1200),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
@pytest.mark.parametrize("is_uncapped", [True, False])
def test_a_runaway_is_closed_and_valid(write, schema, script, most_characters, is_uncapped):
    reply, reason = write(script[:ROOM], schema=schema, asked=Asked(is_uncapped=is_uncapped))
    assert reason == "repetition_closed"
    assert len(reply.text) < most_characters
    jsonschema.validate(value := json.loads(reply.text), schema)
    json.dumps(value, allow_nan=False)


def test_a_closed_integer_fits_64_bits(write):
    reply, _ = write('{"a": ' + "9" * 200, schema=holding(INTEGER))
    assert json.loads(reply.text)["a"] == 10**18 - 1


def test_a_closed_array_holds_whole_items(write):
    reply, _ = write('{"a": [' + '"a fairly long item", ' * 200, schema=holding(array(STRING)))
    assert set(json.loads(reply.text)["a"]) == {"a fairly long item"}


@pytest.mark.parametrize(
    ("schema", "value", "asked"),
    [
        (NUMBER, 0.30000000000000004, ""),
        (NUMBER, 6.02e-123, ""),
        (NUMBER, 1.7976931348623157e308, ""),
        (NUMBER, 5e-324, ""),
        (NUMBER, 0.00012345678901234567, ""),
        (NUMBER, 5972 * 10**21, ""),
        (INTEGER, 1767225600 * 10**9, ""),
        (INTEGER, 12345678901234567890123, "Note the sum 12,345,678,901,234,567,890,123."),
        (array(holding(INTEGER)), [{"a": n, "b": n % 7} for n in range(52)], "Plan each week of the year."),
        (INTEGER, 123456789012345678901234567890, "Note the account 123456789012345678901234567890."),
        (STRING, "1" * 60, ""),
        (STRING, "".join(f"{n},{n * n}\n" for n in range(150)), ""),
        (STRING, "|   |   |   |   |   |\n" * 30, ""),
        (array(INTEGER), list(range(100)), ""),
        (array(INTEGER), [0] * 300, "Give me 300 zeros."),
        (array(holding(STRING)), [{"a": "kg", "b": n} for n in range(80)], " ".join(["7 kg"] * 80)),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_healthy_answer_is_untouched(write, schema, value, asked):
    script = json.dumps({"a": value, "b": 1})
    reply, reason = write(script, schema=holding(schema), asked=Asked(asked, asked))
    assert (reply.text, reason) == (script, "grammar")


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("schema", "value"), [(STRING, "on and " * 500), (INTEGER, 10**300)], ids=["text", "number"]
)
def test_a_call_is_closed_in_every_dialect(write, family, schema, value):
    prose = "" if family == "llama3" else 'A 5" nail [sic'
    script = prose + FAMILIES[family].write(("note", {"a": value, "b": 1}))
    reply, reason = write(script, family, tools=(Tool("note", "", holding(schema)),))
    ((name, arguments),) = reply.calls
    assert (name, reason, reply.text) == ("note", "repetition_closed", prose)
    assert str(value).startswith(str(arguments["a"]))


def test_prose_beside_tools_ends_only_if_nothing_caps_it(write):
    script, tools = "1" * 50 + " on and" * 200, (Tool("note", "", holding(STRING)),)
    reply, reason = write(script, tools=tools)
    assert (reason, script.startswith(reply.text), 50 < len(reply.text) < 600) == ("repetition", True, True)
    reply, reason = write(script, tools=tools, asked=Asked(is_uncapped=False))
    assert (reply.text, reason) == (script, "end_token")


def test_reasoning_that_cycles_gives_way_to_the_answer(write):
    reply, reason = write("Wait, let me check. " * 250, schema=holding(INTEGER), reasoning_effort="low")
    assert (reason, len(reply.reasoning) < 600) == ("repetition_closed", True)
    jsonschema.validate(json.loads(reply.text), holding(INTEGER))


def test_a_string_that_nothing_closes_ends_the_reply(write):
    schema = holding(STRING | {"pattern": "^[a-z]+[#%][&~][#%][&~]$"})
    reply, reason = write('{"a": "' + "a" * ROOM, schema=schema)
    assert (reason, len(reply.text) < 2000) == ("repetition", True)
