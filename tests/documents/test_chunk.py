import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rushlight_rag.chunk import Chunk, chunk_document
from rushlight_rag.layout import Layout, Region
from rushlight_rag.read import Document, Heading, Paragraph, Table


def count(text):
    return 2 + len(re.findall(r"\w+|\S", text))


def chunks_of(*blocks, max_tokens=64, **options):
    return chunk_document(Document(blocks), count, max_tokens, **options)


def test_chunks_follow_headings_and_pages():
    assert chunks_of(
        Heading("Kettle", 1, 1),
        Heading("Care", 2, 1),
        Paragraph("Descale it. Dry it.", 1),
        Paragraph("- vinegar", 1),
        Paragraph("Rinse.", 2),
        Heading("Index", 2, 2),
    ) == [
        Chunk("Descale it. Dry it.\n- vinegar", "Kettle > Care", 1, 0, Layout()),
        Chunk("Rinse.", "Kettle > Care", 2, 1, Layout()),
        Chunk("Index", "Kettle", 2, 2, Layout()),
    ]


def test_every_chunk_of_rows_opens_with_the_header():
    rows = tuple((f"part{n}", str(n)) for n in range(100))
    chunks = chunks_of(Table(("Name", "Price"), rows))
    assert len(chunks) > 1
    assert {chunk.text.splitlines()[0] for chunk in chunks} == {"Name | Price"}
    assert [line for chunk in chunks for line in chunk.text.splitlines()[1:]] == [" | ".join(r) for r in rows]


def test_a_row_too_wide_for_one_chunk_keeps_its_key_and_its_column_names():
    names = ("Name", *(f"c{n}" for n in range(60)))
    chunks = chunks_of(Table(names, (("Ada", *(f"v{n}" for n in range(60))),)))
    found = {}
    for part in (part for chunk in chunks for part in chunk.text.split("\n\n") if "Ada" in part):
        header, row = (line.split(" | ") for line in part.splitlines())
        assert (header[0], row[0]) == ("Name", "Ada")
        found |= dict(zip(header[1:], row[1:], strict=True))
    assert found == {f"c{n}": f"v{n}" for n in range(60)}


def test_the_layout_tells_rows_from_prose_that_looks_like_rows():
    (chunk,) = chunks_of(
        Paragraph("a | b\nc | d"),
        Table(("Name", "Price"), (("Tea", "2"), ("Jam", ""))),
        Paragraph("e | f"),
        Table(("Day", "Hour"), (("Monday", "9"),)),
    )
    assert [chunk.text[start:end] for start, end in chunk.layout.tables] == [
        "Name | Price\nTea | 2\nJam | -",
        "Day | Hour\nMonday | 9",
    ]


def test_each_chunk_knows_the_lines_and_rows_that_it_came_from():
    lines = [f"word{n} ends. Then word{n}" for n in range(40)]
    text = " ".join(lines)
    starts = [text.index(line) for line in lines]
    regions = tuple(Region(s, s + len(lines[n]), 1 + n // 39, (0, n, 1, n + 1)) for n, s in enumerate(starts))
    rows = tuple((f"word{n}", "x") for n in range(40, 80))
    boxes = (None, *((0, n, 1, n + 1) for n in range(40, 80)))
    chunks = chunks_of(
        Paragraph(text, 1, regions), Table(("A", "B"), rows, 2, boxes, ocr=True), overlap_tokens=9
    )
    for chunk in chunks:
        assert chunk.layout.ocr == (chunk.page == 2)
        assert Layout.from_json(chunk.layout.to_json()) == chunk.layout
        for word in re.finditer(r"word(\d+)", chunk.text):
            (region,) = chunk.layout.regions_of(*word.span())
            assert (region.box[1], region.page) == (int(word[1]), 1 if int(word[1]) < 39 else 2)


def test_overlap_repeats_whole_sentences():
    text = " ".join(f"Sentence number {n} is here." for n in range(30))
    first, second, *_ = chunks_of(Paragraph(text), overlap_tokens=13)
    assert first.text.endswith("Sentence number 8 is here. Sentence number 9 is here.")
    assert second.text.startswith("Sentence number 8 is here.")


def test_an_endless_word_is_cut_although_it_counts_as_one_token():
    chunks = chunks_of(Paragraph("x" * 100_000))
    assert "".join(chunk.text for chunk in chunks) == "x" * 100_000
    assert max(len(chunk.text) for chunk in chunks) < 1000


words = st.lists(st.integers(0, 999).map("w{}".format) | st.just("End."), min_size=1, max_size=70).map(
    " ".join
)
pages = st.sampled_from([None, 1, 2])
rows = st.tuples(words, words | st.just(""), words)
blocks = (
    st.builds(Heading, words, st.integers(1, 4), pages)
    | st.builds(Paragraph, words, pages)
    | st.builds(Table, rows, st.lists(rows, max_size=3).map(tuple), pages)
)


@pytest.mark.parametrize("count_tokens", [count, lambda text: count(text) + text.count("\n") * 3])
@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(blocks, max_size=8), st.integers(32, 120), st.integers(0, 40))
def test_every_chunk_fits_and_no_word_is_lost(count_tokens, blocks, max_tokens, overlap_tokens):
    chunks = chunk_document(Document(tuple(blocks)), count_tokens, max_tokens, overlap_tokens)
    assert all(count_tokens(f"{chunk.heading}\n{chunk.text}") <= max_tokens for chunk in chunks)
    assert [chunk.position for chunk in chunks] == list(range(len(chunks)))
    kept = " ".join(f"{chunk.heading} {chunk.text}" for chunk in chunks)
    assert set(re.findall(r"w\d+", repr(blocks))) <= set(re.findall(r"w\d+", kept))
