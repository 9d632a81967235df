"""Puts a set's questions to a store, through the server's own backend."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.qa.sets import RECORD, Case, Record, read_records
from rushlight.chat.events import Finish, Searched, TextDelta
from rushlight.chat.turn import Grounding, Message, SamplingOptions, Turn
from rushlight.parts import Parts

MAX_TOKENS = 64


async def ask(parts: Parts, case: Case, model: str | None) -> Record:
    said = [*case.history, {"role": "user", "content": case.question}]
    turn = Turn(
        model or "none",
        tuple(Message(**message) for message in said),
        sampling=SamplingOptions(temperature=0),
        max_tokens=MAX_TOKENS,
        grounding=Grounding(
            (case.store,),
            "http://127.0.0.1",
            mode="generative" if model else "extractive",
            append_warning=False,
        ),
    )
    async with parts.backend.open(turn) as stream:
        events = [event async for event in stream]
    searched, finish = events[0], events[-1]
    assert isinstance(searched, Searched)
    assert isinstance(finish, Finish)
    return Record(
        case,
        "".join(event.text for event in events if isinstance(event, TextDelta)),
        searched.query,
        searched.sources,
        declined=finish.report.stop_reason == "no_match",
        cited=bool(finish.citations),
        prompt_tokens=finish.usage.prompt_tokens,
        first_token_ms=finish.report.ttft_ms,
    )


async def ask_all(parts: Parts, cases: Sequence[Case], model: str | None, out: Path | None) -> list[Record]:
    known = {record.case.id: record for record in read_records(out)} if out else {}
    for case in cases:
        if case.id not in known:
            # An unanswerable question only counts if it is declined, which takes no model.
            known[case.id] = await ask(parts, case, model if case.answers else None)
            if out:
                with out.open("ab") as lines:
                    lines.write(RECORD.dump_json(known[case.id]) + b"\n")
    return [known[case.id] for case in cases]
