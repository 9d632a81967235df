"""A schema is enforced in full, or refused with the keyword that is in the way."""

import json
import select
import socket

import pytest

from rushlight.chat.turn import Tool, ToolChoice
from rushlight.errors import RushlightError
from tests.support.markup import TOOLS

NUMBER = {"type": "integer"}


@pytest.fixture
def plain(benches):
    return benches["smollm2"]


def refusal(bench, **options):
    with pytest.raises(RushlightError) as caught:
        bench.plan(**options)
    return caught.value


@pytest.mark.parametrize(
    ("schema", "keyword"),
    [
        ({"type": "array", "uniqueItems": True}, "uniqueItems"),
        ({"type": "array", "uniqueItems": True, "x-guidance": {"lenient": True}}, "uniqueItems"),
        ({"properties": {"a": {"not": NUMBER}}}, "not"),
        ({"if": NUMBER, "then": False}, "if"),
        ({"oneOf": [NUMBER, {"type": "number"}]}, "oneOf"),
        ({"type": "string", "pattern": "(?=a)"}, "pattern"),
        ({"type": "string", "format": "postcode"}, "format"),
        ({"type": "text"}, "type"),
        ({"required": "a"}, "required"),
        ({"type": "integer", "minimum": 3, "maximum": 1}, "minimum"),
        ({"$ref": "#/$defs/missing"}, "$ref"),
        ({"$ref": "#"}, "$ref"),
    ],
)
def test_what_cannot_be_enforced_is_named(plain, schema, keyword):
    error = refusal(plain, schema=schema)
    assert (error.code, error.param) == ("invalid_schema", "response_format")
    assert keyword in error.message.partition("enforced:")[2]


def test_a_tools_schema_is_refused_by_its_place(plain):
    for parameters in ({"properties": {"a": {"not": NUMBER}}}, {"type": "string"}):
        error = refusal(plain, tools=(*TOOLS, Tool("odd", "", parameters)))
        assert (error.code, error.param) == ("invalid_schema", "tools[2].function.parameters")


def test_a_remote_reference_is_never_fetched(plain):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        error = refusal(plain, schema={"$ref": f"http://127.0.0.1:{listener.getsockname()[1]}/schema.json"})
        assert "$ref" in error.message
        assert select.select([listener], [], [], 0)[0] == []


@pytest.mark.parametrize(("links", "nesting"), [(5000, 0), (100, 50)])
def test_references_too_deep_for_the_compilers_stack_are_refused(plain, links, nesting):
    def link(number):
        return json.loads('{"items": ' * nesting + f'{{"$ref": "#/$defs/{number + 1}"}}' + "}" * nesting)

    definitions = {str(number): link(number) for number in range(links)} | {str(links): NUMBER}
    assert "more than 1000" in refusal(plain, schema={"$ref": "#/$defs/0", "$defs": definitions}).message


def test_an_enormous_schema_is_refused_with_the_limit(plain):
    assert "524288" in refusal(plain, schema={"enum": list(range(100_000))}).message


@pytest.mark.parametrize(
    ("schema", "valid", "invalid"),
    [
        ({"type": "string", "format": "byte"}, "aGk=", "aGk"),
        ({"type": "string", "format": "uri-template"}, "/a/{b}{?c,d*}", "/a/{b"),
        ({"type": "string", "format": "password"}, "x", 1),
        ({"type": "array", "uniqueItems": False}, [1, 1], 1),
        ({"properties": {"a": NUMBER}}, {"a": 1}, {"a": 1, "b": 2}),
        ({"properties": {"a": NUMBER}, "additionalProperties": True}, {"a": 1, "b": 2}, {"a": "1"}),
        ({"properties": {"a": NUMBER}, "required": ["b"]}, {"b": 2}, {"a": 1}),
        (
            {"allOf": [{"properties": {key: NUMBER}, "required": [key]} for key in "ab"]},
            {"a": 1, "b": 2},
            {"a": 1},
        ),
        (
            {"properties": {"format": {"const": {"format": "byte"}}}},
            {"format": {"format": "byte"}},
            {"format": {}},
        ),
    ],
)
def test_a_prepared_schema_keeps_its_meaning(plain, schema, valid, invalid):
    plan = plain.plan(schema=schema)
    assert plain.allows(plan, json.dumps(valid))
    assert not plain.allows(plan, json.dumps(invalid))


@pytest.mark.parametrize(("tools", "allowed"), [((), None), (TOOLS, ()), (TOOLS, ("get_news",))])
def test_a_choice_that_no_tool_can_meet_is_refused(plain, tools, allowed):
    error = refusal(plain, tools=tools, tool_choice=ToolChoice("required", allowed))
    assert (error.code, error.param) == ("invalid_request", "tool_choice")
