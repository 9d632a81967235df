"""/v1/provision: plans, consent, and the jobs that download and convert."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack
from dataclasses import asdict
from typing import Any

from fastapi import APIRouter
from fastapi.responses import JSONResponse, Response
from sse_starlette import ServerSentEvent

from rushlight.api.http.body import Wire, json_router
from rushlight.api.http.errors import error_body
from rushlight.api.http.streams import DeferredResponse, event_stream, frame
from rushlight.device.budget import Budget
from rushlight.device.choosing import encoder_fit_sentence, fit_sentence, fitting_by_rank, suggest
from rushlight.device.cpu import default_threads
from rushlight.errors import RushlightError
from rushlight.settings import Settings
from rushlight.state.encoders import Encoders
from rushlight_provisioning import Job, Jobs, ModelFacts, Plan, Provisioner, ProvisioningError

# A job changes with every packet, so sampling it also bounds the rate of frames.
_SAMPLE_SECONDS = 0.1


class PlanRequest(Wire):
    model: str


class ProvisionRequest(Wire):
    model: str
    consent_token: str | None = None
    stream: bool = False


def provision_router(
    provisioner: Provisioner,
    jobs: Jobs,
    budget_for: Callable[[ModelFacts], Budget],
    encoders: Encoders,
    settings: Settings,
) -> APIRouter:
    router = json_router()

    def describe(plan: Plan) -> dict[str, Any]:
        budget = budget_for(plan.facts) if plan.facts.kind == "chat" else None
        fit = fit_sentence(budget) if budget else encoder_fit_sentence(plan.facts, encoders.room_bytes())
        return _describe_plan(plan, budget, fit, provisioner)

    @router.get("/provision")
    async def list_plans() -> dict[str, Any]:
        plans = await asyncio.to_thread(
            lambda: [provisioner.plan(facts.id) for facts in provisioner.presets()]
        )
        suggested = suggest(fitting_by_rank(plans, budget_for), settings.engine.threads or default_threads())
        return {
            "object": "list",
            "data": list(map(describe, plans)),
            "suggested": suggested and suggested.id,
        }

    @router.post("/provision/plan")
    async def plan_model(body: PlanRequest) -> dict[str, Any]:
        plan = await asyncio.to_thread(provisioner.plan, _offered(body.model, provisioner, settings))
        return describe(plan)

    @router.post("/provision")
    async def provision_model(body: ProvisionRequest) -> Response:
        model = _offered(body.model, provisioner, settings)
        job = await asyncio.to_thread(jobs.start, model, body.consent_token)

        async def respond(_: AsyncExitStack) -> Response:
            return _stream(jobs, job, settings) if body.stream else await _when_ended(jobs, job)

        return DeferredResponse(respond)

    @router.get("/provision/jobs")
    async def list_jobs() -> dict[str, Any]:
        return {"object": "list", "data": [_describe_job(job) for job in jobs.list()]}

    @router.get("/provision/jobs/{job_id}")
    async def retrieve_job(job_id: str) -> dict[str, Any]:
        return _describe_job(jobs.get(job_id))

    @router.delete("/provision/jobs/{job_id}")
    async def cancel_job(job_id: str) -> dict[str, Any]:
        return _describe_job(await asyncio.to_thread(jobs.cancel, job_id))

    return router


def _offered(name: str, provisioner: Provisioner, settings: Settings) -> str:
    """The model that a caller may mean. Its text alone decides, so a refusal says nothing about the disk."""
    model = settings.aliases.get(name, name)
    listed = [provisioner.model_id(reference) for reference in settings.provisioning.references]
    if provisioner.is_preset(model) or provisioner.model_id(model) in listed:
        return model
    offered = list(dict.fromkeys([*(facts.id for facts in provisioner.presets()), *listed]))
    is_reference = model.startswith("hf:") or "/" in model or "\\" in model
    raise RushlightError(
        "download_not_permitted" if is_reference else "model_not_found",
        f"{name!r} cannot be provisioned over HTTP. These can: {', '.join(offered)}. For another, the "
        "operator runs `rushlight pull`, or lists it in the setting provisioning.references.",
        param="model",
        details={"models": offered},
    )


async def _changes(jobs: Jobs, job: Job) -> AsyncIterator[Job]:
    """Only watches: the job goes on whether or not anybody does."""
    yield job
    while not job.ended:
        await asyncio.sleep(_SAMPLE_SECONDS)
        if (current := jobs.get(job.id)) != job:
            job = current
            yield job


async def _when_ended(jobs: Jobs, job: Job) -> Response:
    async for current in _changes(jobs, job):
        job = current
    if job.error:
        raise RushlightError(job.error.code, job.error.message, details=job.error.details)
    return JSONResponse(_describe_job(job))


def _stream(jobs: Jobs, job: Job, settings: Settings) -> Response:
    latest = job

    async def frames() -> AsyncIterator[ServerSentEvent]:
        nonlocal latest
        async for latest in _changes(jobs, job):
            yield frame(_describe_job(latest))
        yield frame("[DONE]")

    return event_stream(frames(), settings.limits.slow_reader_seconds, lambda: frame(_describe_job(latest)))


def _describe_plan(plan: Plan, budget: Budget | None, fit: str, provisioner: Provisioner) -> dict[str, Any]:
    facts = plan.facts
    terms = ("verdict", "context_tokens", "required_bytes", "explanation")
    return {
        "object": "provision.plan",
        "model": plan.model,
        "kind": facts.kind,
        "provisioned": plan.provisioned,
        "download_bytes": plan.download_bytes,
        "total_bytes": plan.total_bytes,
        "installed_bytes": plan.installed_bytes,
        "free_disk_bytes": plan.free_disk_bytes,
        "license": asdict(facts.license),
        "source": asdict(facts.source) if facts.source else None,
        "maturity": facts.maturity,
        "good_for": plan.advice and plan.advice.good_for,
        "run_with_real_weights": plan.advice and plan.advice.run_with_real_weights,
        "fit": fit,
        "files": [asdict(file) for file in plan.files],
        "memory": {term: getattr(budget, term) for term in terms} if budget else None,
        "consent_token": plan.consent_token,
        "refusal": _refusal(plan, provisioner),
    }


def _refusal(plan: Plan, provisioner: Provisioner) -> str | None:
    try:
        provisioner.require_permitted(plan)
    except ProvisioningError as error:
        return error.message
    return None


def _describe_job(job: Job) -> dict[str, Any]:
    return {
        "object": "provision.job",
        "id": job.id,
        "model": job.model,
        "status": job.status,
        "completed_bytes": job.completed_bytes,
        "total_bytes": job.total_bytes,
        **(error_body(job.error) if job.error else {}),
    }
