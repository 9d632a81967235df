"""Running totals over turns, for the diagnostics report and the metrics. They hold no text."""

import math
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from rushlight.chat.events import Finish, Report, Searched

Outcome = Literal["completed", "cancelled", "failed", "refused"]

_RECENT_TURNS = 256


@dataclass
class TurnRecord:
    """What has been seen of one turn so far."""

    choices: int
    admitted: bool = False
    error_code: str | None = None
    searched: Searched | None = None
    finishes: list[Finish] = field(default_factory=list)

    @property
    def outcome(self) -> Outcome:
        if self.error_code:
            return "failed" if self.admitted else "refused"
        return "completed" if len(self.finishes) == self.choices else "cancelled"


class Tally:
    def __init__(self) -> None:
        self.outcomes: Counter[Outcome] = Counter()
        self.refusals: Counter[str] = Counter()  # by error code
        self.tokens: Counter[str] = Counter()  # by kind
        self.cache_hits = 0
        self.history_reductions = 0
        self.last_report: Report | None = None
        self.recent_speeds: deque[float] = deque(maxlen=_RECENT_TURNS)  # in tokens a second
        self.on_report: list[Callable[[Report], None]] = []

    def add(self, record: TurnRecord) -> None:
        self.outcomes[record.outcome] += 1
        if record.error_code and not record.admitted:
            self.refusals[record.error_code] += 1
        for finish in record.finishes:
            self.tokens["completion"] += finish.usage.completion_tokens
            self.tokens["drafted"] += finish.usage.drafted_tokens
            self.tokens["accepted_draft"] += finish.usage.accepted_draft_tokens
        if record.finishes:
            self._add_prompt(record.finishes[0])

    def speed_percentile(self, percent: int) -> float | None:
        speeds = sorted(self.recent_speeds)
        return speeds[math.ceil(len(speeds) * percent / 100) - 1] if speeds else None

    def _add_prompt(self, first: Finish) -> None:
        """Every later choice reuses the first one's prompt, and would only flatter these figures."""
        self.tokens["prompt"] += first.usage.prompt_tokens
        self.tokens["cached"] += first.usage.cached_tokens
        self.cache_hits += first.usage.cached_tokens > 0
        self.history_reductions += first.report.messages_dropped > 0
        self.last_report = first.report
        if first.report.tokens_per_second:
            self.recent_speeds.append(first.report.tokens_per_second)
        for listener in self.on_report:
            listener(first.report)
