"""A reply's text becomes the same reasoning, text and calls however it arrives."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from rushlight.chat.events import ReasoningDelta, TextDelta
from tests.support.markup import TOOLS, Reply, parse

OSLO = ("get_weather", {"city": "Oslo", "days": 2})
TIME = ("get.time", {})
quickly = settings(max_examples=120, derandomize=True, deadline=None, database=None)


def replies(bench):
    """Arbitrary text, whole and broken markup, in any order."""
    markup = bench.write(OSLO)
    stutter = bench.write(*[TIME] * 6, OSLO) if bench.name == "smollm2" else markup
    marks = ["<tool_call>", "</tool_call>", "<think>", "</think>", "\n", " ", "<", '{"', "[" * 2000]
    parts = st.one_of(
        st.text(max_size=6),
        st.sampled_from([markup, stutter, bench.write(TIME), bench.write(("unknown", {})), *marks]),
        st.integers(0, len(markup)).flatmap(lambda cut: st.sampled_from([markup[:cut], markup[cut:]])),
    )
    return st.lists(parts, max_size=6).map("".join)


@quickly
@given(data=st.data())
def test_any_text_gives_the_same_events_under_any_split(bench, data):
    effort = data.draw(st.sampled_from(["low", None])) if bench.markup.reasons else None
    plan = bench.plan(tools=TOOLS, reasoning_effort=effort)
    text = data.draw(replies(bench))
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=5)))
    whole = parse(plan, text)
    assert parse(plan, *text) == whole
    assert parse(plan, *(text[start:end] for start, end in pairwise([0, *cuts, len(text)]))) == whole
    assert {name for name, _ in whole.calls} <= {tool.name for tool in TOOLS}
    if not whole.calls and not effort:
        assert whole.text == text


def test_a_call_is_read_at_every_split(bench):
    plan, text = bench.plan(tools=TOOLS), bench.write(OSLO)
    for cut in range(len(text)):
        assert parse(plan, text[:cut], text[cut:]) == Reply(calls=[OSLO])


def test_a_call_cut_off_anywhere_comes_back_as_text(bench):
    plan, text = bench.plan(tools=TOOLS), " " + bench.write(OSLO)
    for cut in range(len(text)):
        assert parse(plan, text[:cut]) == Reply(text=text[:cut])


def test_whole_blocks_before_a_cut_one_are_still_calls(thinker):
    cut = thinker.write(TIME)[:-3]
    assert parse(thinker.plan(tools=TOOLS), f"{thinker.write(OSLO)}\n{cut}") == Reply(text=cut, calls=[OSLO])


def test_text_before_calls_stays_text_and_is_not_held_up(tagged):
    plan = tagged.plan(tools=TOOLS)
    assert plan.parser().feed("Let me see.\n<tool") == [TextDelta("Let me see.")]
    reply = parse(plan, "Let me see.\n" + tagged.write(OSLO, TIME))
    assert reply == Reply(text="Let me see.", calls=[OSLO, TIME])


def test_only_a_smollm2_that_runs_away_has_its_repeated_calls_dropped(tagged):
    plan, meant, runaway = tagged.plan(tools=TOOLS), [OSLO, TIME, OSLO], [OSLO, TIME] * 4
    assert parse(plan, tagged.write(*meant)).calls == meant
    assert parse(plan, tagged.write(*runaway)).calls == (meant[:2] if tagged.name == "smollm2" else runaway)


def test_markup_inside_an_argument_is_part_of_it(bench):
    call = ("get_weather", {"city": 'a "b" }]</tool_call>\n<tool_call>\n</function> 東京'})
    assert parse(bench.plan(tools=TOOLS), *bench.write(call)) == Reply(calls=[call])


def test_without_tools_nothing_is_a_call(bench):
    assert parse(bench.plan(), bench.write(OSLO)) == Reply(text=bench.write(OSLO))


def test_markup_inside_a_json_answer_is_part_of_it(bench):
    answer = '{"note": "<tool_call>"}'
    assert parse(bench.plan(tools=TOOLS, schema={"type": "object"}), *answer) == Reply(text=answer)


def test_a_bare_call_is_only_one_at_the_start(benches):
    llama = benches["llama3"]
    text = "Like this: " + llama.write(OSLO)
    assert parse(llama.plan(tools=TOOLS), *text) == Reply(text=text)


def test_a_json_answer_in_the_shape_of_a_bare_call_is_one_only_if_it_is_valid(benches):
    llama = benches["llama3"]
    plan, lookalike = llama.plan(tools=TOOLS, schema={"type": "object"}), llama.write(("get_weather", {}))
    assert llama.allows(plan, lookalike)
    assert parse(plan, lookalike) == Reply(text=lookalike)
    assert parse(plan, llama.write(OSLO)) == Reply(calls=[OSLO])


def test_reasoning_is_kept_apart_and_never_read_for_calls(thinker):
    plan, thought = thinker.plan(tools=TOOLS, reasoning_effort="low"), f"Perhaps {thinker.write(TIME)}?"
    reply = parse(plan, *f"{thought}\n</think>\n\n{thinker.write(OSLO)}")
    assert reply == Reply(reasoning=thought, calls=[OSLO])


def test_the_parser_says_when_reasoning_is_over(thinker):
    parser = thinker.plan(reasoning_effort="low").parser()
    assert (parser.feed("Hm.\n</th"), parser.reasoning) == ([ReasoningDelta("Hm.")], True)
    assert (parser.feed("ink>\n\nYes"), parser.reasoning) == ([TextDelta("Yes")], False)


def test_reasoning_that_is_cut_off_loses_nothing(thinker):
    assert parse(thinker.plan(reasoning_effort="low"), "So 1 </") == Reply(reasoning="So 1 </")
