import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rushlight_rag.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["It costs 3.50 dollars.", "Is that fair?", "Yes!"],
        ["Dr. Lee met J. K. Smith at 5 p.m. on Jan. 3.", "See Fig. 2, e.g. the left half."],
        ["She said no.", "They left the U.S.", "The rest stayed."],
        ["He said “Stop.”", "Nobody did.[1][2]", "Then it rained."],
        ["1. Open the lid.", "Wait."],
        ["Am 3. Oktober kam z. B. Prof. Weber.", "Im 19. Jahrhundert war es 1871.", "Danach nicht."],
        ["Write to a.b@example.org or see example.org/a.html.", "Thanks."],
        ["Acme Ltd. | Paris"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in split_sentences(text)] == sentences


def test_chinese_needs_no_spaces_and_a_line_break_always_ends():
    text = "他说：“好。”今天下雨！真的?是的\r\n- milk\n\n  - eggs "
    expected = ["他说：“好。”", "今天下雨！", "真的?", "是的", "- milk", "- eggs"]
    assert [text[start:end] for start, end in split_sentences(text)] == expected


@settings(derandomize=True, deadline=None)
@given(st.text("aB1 .!?\n\r\t。”[]中"))
def test_spans_are_ordered_trimmed_and_lose_only_white_space(text):
    spans = split_sentences(text)
    sentences = [text[start:end] for start, end in spans]
    assert [edge for span in spans for edge in span] == sorted(edge for span in spans for edge in span)
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())
