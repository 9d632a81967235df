"""Provisioning in the background, for a caller that must stay responsive."""

import logging
import secrets
import threading
from dataclasses import dataclass, replace
from typing import Any, Literal

from rushlight_provisioning.errors import ProvisioningCancelledError, ProvisioningError
from rushlight_provisioning.provisioner import Provisioner
from rushlight_provisioning.records import Plan, Progress, Stage

_ENDED = ("completed", "cancelled", "failed")
_CANCEL_WAIT_SECONDS = 2

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """A job at one moment. The byte counts are those of its current stage."""

    id: str
    model: str
    status: Stage | Literal["completed", "cancelled", "failed"]
    completed_bytes: int
    total_bytes: int
    error: ProvisioningError | None = None

    @property
    def ended(self) -> bool:
        return self.status in _ENDED


@dataclass(frozen=True)
class _Run:
    plan: Plan
    cancel: threading.Event
    thread: threading.Thread


class Jobs:
    """One thread for each model being provisioned, and a record of the last `history` jobs that ended."""

    def __init__(self, provisioner: Provisioner, history: int = 64) -> None:
        self._provisioner = provisioner
        self._history = history
        self._lock = threading.Lock()
        self._jobs: dict[str, Job] = {}
        self._runs: dict[str, _Run] = {}

    def start(self, model: str, consent_token: str | None) -> Job:
        """Start a job, or join the one under way. A refusal is raised here, and makes no job."""
        with self._lock:
            job = self._under_way(self._provisioner.model_id(model))
            if job and consent_token == self._runs[job.id].plan.consent_token:
                return job
        plan = self._provisioner.check(model, consent_token)
        with self._lock:
            return self._under_way(plan.model) or self._launch(plan)

    def list(self) -> list[Job]:
        with self._lock:
            return [*self._jobs.values()]

    def get(self, job_id: str) -> Job:
        with self._lock:
            if job_id not in self._jobs:
                raise ProvisioningError(
                    "not_found",
                    "There is no such job. Jobs are forgotten at a restart; their files are kept.",
                )
            return self._jobs[job_id]

    def cancel(self, job_id: str) -> Job:
        """Stop a job, keeping what it has downloaded. A job that has ended stays as it is."""
        with self._lock:
            run = self._runs.get(job_id)
        if run:
            run.cancel.set()
            run.thread.join(_CANCEL_WAIT_SECONDS)
            # A thread that waits on a silent host ends at its next byte or its time-out.
            self._update(job_id, status="cancelled")
        return self.get(job_id)

    def close(self) -> None:
        with self._lock:
            runs = dict(self._runs)
        for run in runs.values():
            run.cancel.set()
        for job_id in runs:
            self.cancel(job_id)

    def _under_way(self, model_id: str) -> Job | None:
        return next((job for job in self._jobs.values() if job.model == model_id and not job.ended), None)

    def _launch(self, plan: Plan) -> Job:
        ended = [job.id for job in self._jobs.values() if job.ended]
        for job_id in ended[: max(len(ended) + 1 - self._history, 0)]:
            del self._jobs[job_id]
        job = Job(
            id=f"job_{secrets.token_hex(12)}",
            model=plan.model,
            status="completed" if plan.provisioned else "downloading" if plan.files else "converting",
            completed_bytes=plan.total_bytes - plan.download_bytes,
            total_bytes=plan.total_bytes,
        )
        self._jobs[job.id] = job
        if not job.ended:
            cancel = threading.Event()
            thread = threading.Thread(target=self._work, args=(job.id, plan, cancel), daemon=True)
            self._runs[job.id] = _Run(plan, cancel, thread)
            thread.start()
        return job

    def _work(self, job_id: str, plan: Plan, cancel: threading.Event) -> None:
        def on_progress(now: Progress) -> None:
            self._update(
                job_id, status=now.stage, completed_bytes=now.completed_bytes, total_bytes=now.total_bytes
            )

        try:
            self._provisioner.provision(plan.model, plan.consent_token, on_progress, cancel)
            self._update(
                job_id, status="completed", completed_bytes=plan.total_bytes, total_bytes=plan.total_bytes
            )
        except ProvisioningCancelledError:
            self._update(job_id, status="cancelled")
        except ProvisioningError as error:
            self._update(job_id, status="failed", error=error)
        except Exception as error:
            logger.exception("Provisioning %s failed", plan.model)
            failure = ProvisioningError("download_failed", f"Provisioning {plan.model} failed: {error}")
            self._update(job_id, status="failed", error=failure)

    def _update(self, job_id: str, **changes: Any) -> None:
        with self._lock:
            if job_id in self._runs:
                self._jobs[job_id] = replace(self._jobs[job_id], **changes)
                if self._jobs[job_id].ended:
                    del self._runs[job_id]
