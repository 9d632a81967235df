"""The store against a model of it, under any order of saves, deletions and time passing."""

import tempfile
from contextlib import closing
from pathlib import Path

import apsw
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rushlight.errors import RushlightError
from rushlight.settings import ResponsesSettings
from rushlight.state.responses import StoredResponses
from rushlight_rag.errors import RagError

TTL = 3
STEPS = st.lists(st.tuples(st.sampled_from(["save", "chain", "chain", "delete", "wait"]), st.integers(0, 9)))


@settings(max_examples=25)
@given(STEPS)
def test_living_responses_keep_their_history_and_nothing_else_is_kept(steps):
    now, living = [0], {}  # id: when it expires, and its whole conversation
    with (
        tempfile.TemporaryDirectory() as home,
        closing(
            StoredResponses(Path(home), ResponsesSettings(ttl_seconds=TTL), {}.get, lambda: now[0])
        ) as stored,
    ):
        for number, (action, pick) in enumerate(steps):
            chosen = list(living)[pick % len(living)] if living else None
            if action == "wait":
                now[0] += 1
                living = {name: entry for name, entry in living.items() if entry[0] > now[0]}
            elif action == "delete" and chosen:
                stored.delete(chosen)
                del living[chosen]
            else:
                previous = chosen if action == "chain" else None
                history = living[previous][1] if previous else []
                asked, answer = {"id": f"asked-{number}."}, {"id": f"answer-{number}."}
                response = {"id": str(number), "previous_response_id": previous, "output": [answer]}
                stored.save(response, history, [asked])
                living[str(number)] = (now[0] + TTL, [*history, asked, answer])

        for name in map(str, range(len(steps))):
            if name in living:
                assert stored.conversation(name) == living[name][1]
            else:
                with pytest.raises(RushlightError, match="no stored response"):
                    stored.get(name)
        stored.sweep()
        disk = b"".join(path.read_bytes() for path in Path(home).iterdir())
        kept = {number for number in range(len(steps)) if f"asked-{number}.".encode() in disk}
        needed = {item["id"] for _, conversation in living.values() for item in conversation}
        assert kept == {number for number in range(len(steps)) if f"asked-{number}." in needed}


def test_a_newer_format_is_refused(tmp_path):
    with closing(apsw.Connection(str(tmp_path / "responses.db"))) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(RagError, match="format 99"):
        StoredResponses(tmp_path, ResponsesSettings(), {}.get)
