"""Sends a question about a whole file, a table or the collection its own way."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from rushlight_rag.ground.conversation import Conversation
from rushlight_rag.ground.gather import Evidence
from rushlight_rag.ground.question import Question
from rushlight_rag.ground.reach import Reach
from rushlight_rag.ground.tables.route import from_tables
from rushlight_rag.ground.whole.collection import about_the_files
from rushlight_rag.ground.whole.partial import admission, asks_about_all
from rushlight_rag.ground.whole.summary import summary

_MOST_MESSAGES = 5
_LONGEST_REQUEST = 600  # characters; a longer message brings its own text


def gather_whole(
    conversation: Conversation, question: Question, reach: Reach, otherwise: Callable[[], Evidence]
) -> Evidence:
    """`otherwise` finds the passages that match, as for any other question."""
    if len(question.text) > _LONGEST_REQUEST:
        return otherwise()
    asked = [said.text for said in conversation if said.role == "user" and len(said.text) <= _LONGEST_REQUEST]
    said = asked[-_MOST_MESSAGES:]
    asked, shelf = [*said[:-1], question.text], reach.shelf
    evidence = (
        (shelf and about_the_files(said, question, reach, shelf))
        or summary(question, "".join(asked[-2:-1]), reach)
        or (shelf and from_tables(asked, question, reach, shelf))
    )
    if evidence:
        return replace(evidence, question=replace(evidence.question, is_about_a_whole=True))
    evidence = otherwise()
    if not asks_about_all(question.text, evidence.passages):
        return evidence
    # A file with more passages than can be shown need not be read to know that.
    short = {p.file_id for p in evidence.passages} - {
        p.file_id for p in evidence.passages if p.position >= reach.limit
    }
    files = {file_id: shelf.passages(file_id) for file_id in short} if shelf else {}
    return replace(evidence, admission=partial(admission, question.text, files))
