"""What each dialect's grammar lets a model write, and that all of it is read back as valid calls."""

import json
from enum import StrEnum

import jsonschema
import numpy as np
import pytest
from pydantic import BaseModel, Field

from rushlight.chat.events import TextDelta
from rushlight.chat.turn import Tool, ToolChoice
from rushlight.engine.messages import Constraint
from rushlight.errors import RushlightError
from tests.support.markup import TOOLS, parse

OSLO = ("get_weather", {"city": "Oslo", "days": 2})
TIME = ("get.time", {})
REQUIRED = ToolChoice("required")
VERDICT = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}


class Size(StrEnum):
    SMALL = "s"
    LARGE = 'x"l'


class Part(BaseModel):
    size: Size
    spare: "Part | None" = None


class Order(BaseModel):
    note: str | None
    size: Size
    code: str = Field(pattern="^[A-Z]{2}$")
    urgent: bool
    count: int | None = Field(None, ge=1, le=9)
    parts: list[Part] = Field(max_length=2)


AWKWARD = (
    Tool("order", "", Order.model_json_schema()),
    Tool("order2", "", {"properties": {'a "b"/~ é>': {"$ref": "#"}, "n": {"enum": [1, "1", None]}}}),
    Tool("either", "", {"anyOf": [{"required": ["a"], "maxProperties": 1}, {"maxProperties": 0}]}),
    Tool("map", "", {"additionalProperties": {"type": "boolean"}}),
    Tool("typed", "", {"properties": {"word": {"const": "<|im_end|><|eot_id|>"}}, "required": ["word"]}),
)


@pytest.mark.parametrize("tool", AWKWARD, ids=lambda tool: tool.name)
def test_whatever_a_model_writes_under_required_is_a_valid_call(bench, tool):
    plan = bench.plan(tools=AWKWARD, tool_choice=ToolChoice("required", (tool.name,), parallel=False))
    finished = [text for seed in range(8) if (text := bench.babble(plan, seed)) is not None]
    assert len(finished) >= 4
    for text in finished:
        reply = parse(plan, text)
        ((name, arguments),) = reply.calls
        assert (name, reply.text) == (tool.name, "")
        jsonschema.validate(arguments, tool.parameters)


def test_under_auto_markup_never_reaches_the_text(tagged):
    plan = tagged.plan(tools=TOOLS, reasoning_effort="low" if tagged.markup.reasons else None)
    replies = [parse(plan, text) for seed in range(20) if (text := tagged.babble(plan, seed)) is not None]
    assert any(reply.calls for reply in replies)
    assert not any("<tool_call>" in reply.text for reply in replies)


def test_auto_allows_text_or_a_call_and_holds_a_call_once_begun(bench):
    plan = bench.plan(tools=TOOLS)
    assert bench.allows(plan, "No: 1 < 2, and {braces} are fine. 雨")
    assert bench.allows(plan, bench.write(OSLO))
    assert not bench.allows(plan, bench.write(OSLO)[:-1])
    wrong_calls = [("get_news", {}), ("get_weather", {}), ("get.time", {"zone": "CET"})]
    wrong_calls += [("get_weather", {"city": "Oslo", key: 8}) for key in ("days", "invented")]
    for call in wrong_calls:
        assert not bench.allows(plan, bench.write(call))
        assert not bench.allows(plan, "\n" + bench.write(call))


def test_required_allows_no_text(bench):
    plan = bench.plan(tools=TOOLS, tool_choice=REQUIRED)
    assert [bench.allows(plan, text) for text in ("", "No.", bench.write(TIME))] == [False, False, True]


def test_none_allows_no_call(tagged):
    plan = tagged.plan(tools=TOOLS, tool_choice=ToolChoice("none"))
    assert [tagged.allows(plan, text) for text in ("No.", tagged.write(TIME))] == [True, False]


@pytest.mark.parametrize("mode", ["auto", "required"])
def test_only_allowed_tools_can_be_called(bench, mode):
    plan = bench.plan(tools=TOOLS, tool_choice=ToolChoice(mode, ("get.time",)))
    assert [bench.allows(plan, bench.write(call)) for call in (TIME, OSLO)] == [True, False]


@pytest.mark.parametrize("parallel", [True, False])
def test_parallel_calls_can_be_switched_off(tagged, parallel):
    plan = tagged.plan(tools=TOOLS, tool_choice=ToolChoice(parallel=parallel))
    assert tagged.allows(plan, tagged.write(OSLO, TIME)) == parallel


@pytest.mark.parametrize("schema", [{"type": "object"}, VERDICT])
def test_tools_and_a_schema_allow_a_call_or_the_answer(bench, schema):
    plan = bench.plan(tools=TOOLS, schema=schema)
    for text in (bench.write(OSLO), '{"name": "Ada"}', '{"name": "get_weather"}'):
        assert bench.allows(plan, text)
    assert not bench.allows(plan, "Ada")
    assert bench.allows(plan, "{}") == (schema != VERDICT)


def test_a_grammar_starts_after_reasoning(thinker):
    plan = thinker.plan(schema=VERDICT, reasoning_effort="high")
    assert thinker.allows(plan, 'Free <tool_call> {text}\n</think>\n\n{"name": "Ada"}')
    assert not thinker.allows(plan, "Free text\n</think>\n\nAda")
    assert not thinker.allows(plan, '{"name": "Ada"}')


def test_qwen35_values_are_cast_by_the_schema(benches):
    qwen = benches["qwen3.5"]
    plan = qwen.plan(tools=AWKWARD)
    written = {"note": "42", "size": 'x"l', "code": '"NO"', "urgent": "True", "count": "4", "parts": "[]"}
    meant = {"note": "42", "size": 'x"l', "code": "NO", "urgent": True, "count": 4, "parts": []}
    for text, value in (("42", "42"), ("None", None), ("two\nlines", "two\nlines"), ("", "")):
        markup = qwen.write(("order", written | {"note": text}))
        assert qwen.allows(plan, markup)
        assert parse(plan, markup).calls == [("order", meant | {"note": value})]


def test_fixed_text_is_forced_and_uses_the_models_own_tokens(benches):
    qwen = benches["qwen3"]
    guide = qwen.grammars.start(
        qwen.plan(tools=TOOLS[1:], tool_choice=ToolChoice("required", parallel=False)).constraint
    )
    forced = guide.forced()
    assert forced == qwen.vocabulary.encode(qwen.write(TIME))
    assert guide.valid_prefix([*forced[:3], ord("?"), *forced[4:]]) == 3
    for token in forced:
        assert not guide.finished
        guide.accept(token)
    logits = np.zeros(qwen.rows, np.float32)
    guide.mask(logits)
    assert guide.finished
    assert np.isfinite(logits).nonzero()[0].tolist() == [qwen.stop]


@pytest.mark.parametrize("schema", [{"type": "object"}, VERDICT])
def test_whitespace_cannot_pad_an_answer(benches, schema):
    bench = benches["smollm2"]
    plan = bench.plan(schema=schema)
    assert bench.allows(plan, '{"name": "a"}')
    for text in (' {"name": "a"}', '{"name":  "a"}', '{\n\n"name": "a"}', '{"name": "a"}\n', "[]"):
        assert not bench.allows(plan, text)
    assert not bench.allows(plan, "{\n" + " " * 17 + '"name": "a"}')


@pytest.mark.parametrize("indent", [None, 2, 4])
def test_json_mode_lets_a_model_indent(benches, indent):
    bench = benches["smollm2"]
    text = json.dumps({"setup": "Why?", "punchline": [1, {"b": None}]}, indent=indent)
    assert bench.allows(bench.plan(schema={"type": "object"}), text)


def test_a_guide_never_fails_open(benches):
    grammars = benches["smollm2"].grammars
    with pytest.raises(RushlightError, match="cannot be enforced"):
        grammars.start(Constraint("start: missing"))
    guide = grammars.start(Constraint('start: "a"'))
    with pytest.raises(RushlightError):
        guide.accept(ord("b"))
    with pytest.raises(RushlightError):
        guide.mask(np.zeros(259, np.float32))


@pytest.mark.parametrize("mode", ["auto", "required"])
@pytest.mark.parametrize("tag", ["", "<|python_tag|>"])
@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ('{"type": "function", "name": "get.time", "parameters": {}}', [TIME]),
        ('{"type": "function", "function": "get.time", "parameters": {}}', [TIME]),
        ('[get_weather(city="Oslo", days=2), get.time()]', [OSLO, TIME]),
        (r"[get_weather(city='L\'Aquila), x=1')]", [("get_weather", {"city": "L'Aquila), x=1"})]),
    ],
)
def test_llama_may_call_in_each_form_that_it_was_trained_on(benches, mode, tag, text, calls):
    plan = benches["llama3"].plan(tools=TOOLS, tool_choice=ToolChoice(mode))
    assert benches["llama3"].allows(plan, tag + text)
    assert parse(plan, *text).calls == parse(plan, text).calls == calls
    assert all(parse(plan, text[:cut]).text == text[:cut] for cut in range(len(text)))


def test_llamas_python_calls_are_held_to_the_schema_and_other_brackets_are_prose(benches):
    llama = benches["llama3"]
    plan = llama.plan(tools=(*TOOLS, *AWKWARD), tool_choice=ToolChoice(parallel=False))
    for wrong in ("[get_weather()]", "[get_weather(city='Oslo', days=8)]", "[get.time(), get.time()]"):
        assert not llama.allows(plan, wrong)
    order = """[order(note=None, size='s', code="NO", urgent=True, parts=[])]"""
    assert llama.allows(plan, order)
    assert parse(plan, order).calls == [
        ("order", {"note": None, "size": "s", "code": "NO", "urgent": True, "parts": []})
    ]
    for prose in ("[1] says so.", "[get_weather] is a tool.", "Try [get.time()]"):
        assert llama.allows(plan, prose)
        assert parse(plan, *prose).text == prose
    assert plan.parser().feed("[1") == [TextDelta("[1")]
