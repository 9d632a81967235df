"""A tool that is not strict is never refused for its schema. What can be enforced still is."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rushlight.chat.freeform import freeform_tool
from rushlight.chat.markup.schemas import prepare
from rushlight.chat.turn import InputGrammar, Tool, ToolChoice
from rushlight.errors import RushlightError

NUMBER, TEXT = {"type": "integer"}, {"type": "string"}
REQUIRED = ToolChoice("required")
EDITS = r"""
// A small language of edits.
start: "BEGIN" LF edit+ "END"i LF?
?edit: "add " NAME LF line{1,2} -> addition
     | "drop " NAME [" # " /.*/] LF
line: ("+" | "\"") /(.*)/ LF
NAME: ("a".."z" | "/" | ".")+
%import common.LF
"""


def plan_for(bench, tool):
    plan = bench.plan(tools=(tool,), tool_choice=REQUIRED)
    lost = {(relaxation.path, relaxation.keyword) for relaxation in plan.relaxed}
    return lost, lambda arguments: bench.allows(plan, bench.write((tool.name, arguments)))


def with_argument(schema, **more):
    return Tool("f", "", {"properties": {"n": NUMBER, "a": schema}, "required": ["n"], **more})


@pytest.mark.parametrize(
    ("schema", "path", "keyword", "valid", "invalid"),
    [
        ({"anyOf": [{"not": {}}, TEXT]}, "/anyOf/0", "not", "x", 1),
        (TEXT | {"not": {"const": "x"}}, "", "not", "y", 1),
        ({"type": "array", "items": NUMBER, "uniqueItems": True}, "", "uniqueItems", [1], ["x"]),
        ({"format": "postcode", "maxLength": 3} | TEXT, "", "format", "AB1", "AB12"),
        ({"type": "array", "items": TEXT | {"pattern": "(?=a)"}}, "/items", "pattern", ["a"], [1]),
        ({"oneOf": [NUMBER, {"type": "number"}]}, "", "oneOf", 1.5, "x"),
        ({"type": "object", "required": True}, "", "required", {}, "x"),
        ({"type": "float", "enum": [1.5]}, "", "type", 1.5, 2),
        (NUMBER | {"const": 2**53 + 1}, "", "const", 2**53 + 1, "x"),
        (NUMBER | {"$ref": "#/$defs/missing"}, "", "$ref", 1, "x"),
        (NUMBER | {"$ref": "other.json"}, "", "$ref", 1, "x"),
        ({"properties": {"b/c": "string", "d": NUMBER}}, "/properties", "b/c", {"b/c": "x"}, {"d": "x"}),
        ({"properties": {"b/c": NUMBER | {"if": TEXT}}}, "/properties/b~1c", "if", {"b/c": 1}, {"b/c": "x"}),
    ],
)
def test_only_the_keyword_in_the_way_is_given_up(benches, schema, path, keyword, valid, invalid):
    lost, allows = plan_for(benches["smollm2"], with_argument(schema))
    assert lost == {(f"/properties/a{path}", keyword)}
    assert allows({"n": 1, "a": valid})
    assert not any(map(allows, [{"n": 1, "a": invalid}, {"n": "x"}, {}]))


@pytest.mark.parametrize(
    ("schema", "keyword"), [({"$ref": "#/$defs/never"}, "$ref"), ({"allOf": [NUMBER, TEXT]}, "allOf")]
)
def test_trouble_that_spans_a_whole_argument_frees_that_argument_alone(benches, schema, keyword):
    tool = with_argument(schema, required=["n", "a"], **{"$defs": {"never": False}})
    lost, allows = plan_for(benches["smollm2"], tool)
    assert lost == {("/properties/a", keyword)}
    assert [allows({"n": n, "a": [1]}) for n in (1, "x")] == [True, False]


A, B = ({"$ref": f"#/$defs/{name}"} for name in "ab")
CIRCLES = [
    {"a": A},
    {"a": B, "b": {"anyOf": [A, False]}},
    {"a": {"type": "object", "properties": {"next": A}, "required": ["next"]}},
    {"a": {"type": "array", "items": A, "minItems": 1}},
]


@pytest.mark.parametrize("circle", CIRCLES)
def test_a_circle_with_no_way_out_is_never_entered(benches, circle):
    bench = benches["smollm2"]
    needed = with_argument(A, required=["n", "a"], **{"$defs": circle})
    lost, allows = plan_for(bench, needed)
    assert (lost, allows({"n": 1, "a": 2})) == ({("/properties/a", "$ref")}, True)
    with pytest.raises(RushlightError, match=r"\$ref"):
        plan_for(bench, Tool("f", "", needed.parameters, strict=True))

    optional = prepare(with_argument(A, **{"$defs": circle}).parameters)
    assert optional["properties"] == {"n": NUMBER, "a": False}


def test_a_circle_with_a_way_out_is_kept(benches):
    link = {"type": "object", "properties": {"next": B}, "required": ["next"]}
    tool = with_argument(A, required=["a"], **{"$defs": {"a": link, "b": {"anyOf": [A, {"type": "null"}]}}})
    lost, allows = plan_for(benches["smollm2"], tool)
    assert (lost, allows({"a": {"next": {"next": None}}}), allows({"a": 1})) == (set(), True, False)


def test_parameters_of_another_type_are_taken_for_an_object(benches):
    lost, allows = plan_for(benches["smollm2"], with_argument(TEXT, type="dict"))
    assert (lost, allows({"n": 1}), allows({"n": "x"})) == ({("", "type")}, True, False)


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("impossible", [NUMBER | {"minimum": 3, "maximum": 1}, {"enum": []}])
def test_an_optional_argument_that_nothing_fits_is_left_out(bench, impossible, strict):
    lost, allows = plan_for(bench, Tool("f", "", with_argument(impossible).parameters, strict))
    assert (lost, allows({"n": 1}), allows({"n": 1, "a": 2})) == (set(), True, False)


KEYWORDS = ["type", "properties", "required", "items", "enum", "$ref", "$defs", "anyOf", "oneOf", "allOf"]
KEYWORDS += ["not", "additionalProperties", "minimum", "format", "pattern", "a"]
LEAVES = st.sampled_from([None, True, False, 2, "a", "#", "#/$defs/a", "string", "object", ["a"], {}])
JUNK = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYWORDS), inner)
)


@settings(max_examples=25)
@given(
    st.dictionaries(st.sampled_from(KEYWORDS), JUNK, max_size=3),
    st.dictionaries(st.sampled_from(KEYWORDS), JUNK, max_size=3),
)
def test_any_parameters_give_a_grammar_that_starts(benches, root, argument):
    for bench in benches["qwen3.5"], benches["llama3"]:
        tool = Tool("f", "", {"properties": {"a": argument}} | root)
        assert bench.allows(bench.plan(tools=(tool,)), "No."), json.dumps(tool.parameters)


@pytest.mark.parametrize(
    ("grammar", "valid", "invalid"),
    [
        (("lark", EDITS), 'BEGIN\nadd a/b.py\n+x = "\\"\n"é\ndrop c # old\nend', "BEGIN\nadd a\nx\nEND"),
        (("lark", EDITS), "BEGIN\ndrop c\nEND\n", "BEGIN\nadd a\n+1\n+2\n+3\nEND"),
        (("regex", r"^\d+\$"), "12$", "a12$"),
        (("regex", "yes|no"), "no", "yes, no"),
    ],
)
def test_a_freeform_tools_text_is_held_to_its_grammar(benches, grammar, valid, invalid):
    lost, allows = plan_for(benches["smollm2"], freeform_tool("f", "", InputGrammar(*grammar)))
    assert (lost, allows({"input": valid}), allows({"input": invalid})) == (set(), True, False)


DOUBLING = "start: r0\nr40: /a/\n" + "".join(f"r{n}: r{n + 1} r{n + 1}\n" for n in range(40))


@pytest.mark.parametrize(
    "definition",
    ['start: "(" start? ")"', 'start: "a"\n%ignore " "', "start: /(?=a)/", "start: (", "", DOUBLING],
    ids=len,
)
def test_a_grammar_that_is_no_pattern_is_reported(benches, definition):
    lost, allows = plan_for(benches["smollm2"], freeform_tool("f", "", InputGrammar("lark", definition)))
    assert (lost, allows({"input": "any text"}), allows({})) == ({("", "format")}, True, False)
