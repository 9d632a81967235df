"""A schema is enforced in full, or refused with the keyword that is in the way."""

import json
import math
import select
import socket
import sys
from itertools import combinations, product

import jsonschema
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
        ({"const": 2**53 + 1}, "const"),
        ({"items": {"enum": [1, {"id": [-12345678901234567890]}]}}, "enum"),
        (NUMBER | {"minimum": 2**53 + 1}, "minimum"),
        (NUMBER | {"exclusiveMaximum": -(10**400)}, "exclusiveMaximum"),
        ({"type": "object", "minProperties": 2}, "minProperties"),
        ({"properties": {"a": NUMBER}, "required": ["a"], "minProperties": 3}, "minProperties"),
        ({"properties": dict.fromkeys(map(str, range(1001)), NUMBER)}, "the limit is 1000"),
        ({"propertyNames": {"type": "string", "maxLength": 3}}, "propertyNames"),
    ],
)
def test_what_cannot_be_enforced_is_named(plain, schema, keyword):
    error = refusal(plain, schema=schema)
    assert (error.code, error.param) == ("invalid_schema", "schema")
    assert keyword in error.message.partition("enforced:")[2]


def test_a_strict_tools_schema_is_refused_by_its_place(plain):
    for parameters in ({"properties": {"a": {"not": NUMBER}}}, {"type": "string"}):
        error = refusal(plain, tools=(*TOOLS, Tool("odd", "", parameters, strict=True)))
        assert (error.code, error.param) == ("invalid_schema", "tools[2].parameters")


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
        ({"type": "string", "format": "base64"}, "aGk=", "aGk"),
        ({"format": "uuid4"}, "0f8fad5b-d9cb-469f-a165-70867728950e", "0f8fad5b-d9cb-169f-a165-70867728950e"),
        ({"type": "string", "format": "password"}, "x", 1),
        ({"type": "string", "format": "file-path"}, "a/b", 1),
        ({"propertyNames": {"type": "string"}, "additionalProperties": NUMBER}, {"a": 1}, {"a": "1"}),
        ({"type": "object", "minProperties": 1}, {"a": 1}, {}),
        ({"const": 2**53}, 2**53, 2**53 + 1),
        (NUMBER | {"minimum": -(2**63), "maximum": 2**63 - 1}, -(2**40), 2**63),
        ({"type": "number", "minimum": -3.4e38, "maximum": sys.float_info.max}, 1.5, -(10**39)),
        ({"type": "number", "minimum": 0, "exclusiveMinimum": True, "maximum": 0.5}, 0.25, 0),
        ({"allOf": [{"type": "number", "exclusiveMinimum": 0}, {"maximum": 0.5}]}, 0.25, 0),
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


@pytest.mark.parametrize(("low", "high"), list(combinations([-1, -0.5, 0, 0.5, 1, 1.5], 2)))
def test_a_range_admits_just_the_numbers_in_it(plain, low, high):
    for lower, upper in product(("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        schema = {"type": "number", lower: low, upper: high}
        plan, is_valid = plain.plan(schema=schema), jsonschema.Draft202012Validator(schema).is_valid
        for number in (low - 0.25, low, low + 0.25, high, high + 0.25):
            assert plain.allows(plan, f"{number:g}") == is_valid(number), (schema, number)
        assert is_valid(0) or not any(plain.allows(plan, zero) for zero in ("-0", "0.0", "-0.0"))


def test_a_number_that_overflowed_is_refused_even_in_a_tool_that_is_not_offered(plain):
    error = refusal(plain, tools=(Tool("f", "", {"default": math.inf}),), tool_choice=ToolChoice("none"))
    assert (error.code, error.param) == ("invalid_schema", "tools")
