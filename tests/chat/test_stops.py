from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from rushlight.chat.stops import StopMatcher

TEXT = st.text("ab\n", max_size=14)


def before_the_first_stop(text, stops):
    for end in range(len(text) + 1):
        if found := [stop for stop in stops if text[:end].endswith(stop)]:
            return text[: end - max(map(len, found))], True
    return text, False


@given(TEXT, st.lists(st.text("ab\n", min_size=1, max_size=4), max_size=3), st.sets(st.integers(0, 14)))
def test_every_split_gives_the_text_before_the_first_stop(text, stops, cuts):
    matcher = StopMatcher(stops)
    pieces = [matcher.feed(text[start:end]) for start, end in pairwise(sorted({0, 14, *cuts}))]
    assert ("".join(pieces) + matcher.flush(), matcher.stopped) == before_the_first_stop(text, stops)


def test_only_what_may_become_a_stop_is_held_back():
    matcher = StopMatcher(["END"])
    assert [matcher.feed(piece) for piece in ("the E", "N", "d, E", "ND")] == ["the ", "", "ENd, ", ""]
