"""Background jobs: start or join, cancel, fail, and a bounded history."""

from contextlib import closing

import pytest

from rushlight_provisioning import Jobs
from tests.support.hub import Fault
from tests.support.provisioning import WEIGHTS, refusal, wait_until


@pytest.fixture
def jobs(provisioner):
    with closing(Jobs(provisioner, history=3)) as jobs:
        yield jobs


@pytest.fixture
def token(provisioner):
    return provisioner.plan("embedder").consent_token


def outcome(jobs, job):
    wait_until(lambda: jobs.get(job.id).ended)
    return jobs.get(job.id)


def test_a_second_call_joins_the_first_if_it_consents(jobs, hub, token):
    hub.fail(WEIGHTS, Fault(stall_after=1000))
    job = jobs.start("embedder", token)
    assert jobs.start("Embedder", token).id == job.id
    refusal("consent_required", jobs.start, "embedder", None)
    hub.release.set()
    done = outcome(jobs, job)
    assert (done.status, done.completed_bytes) == ("completed", done.total_bytes)
    assert jobs.list() == [done]
    assert jobs.cancel(job.id) == done


def test_a_job_on_a_silent_host_can_be_cancelled_and_started_again(jobs, hub, token, provisioner):
    hub.fail(WEIGHTS, Fault(stall_after=100_000))
    job = jobs.start("embedder", token)
    wait_until(lambda: jobs.get(job.id).completed_bytes >= 100_000)
    assert jobs.cancel(job.id).status == "cancelled"
    assert provisioner.installed() == []
    again = jobs.start("embedder", token)
    hub.release.set()
    assert outcome(jobs, again).status == "completed"
    assert jobs.get(job.id).status == "cancelled"
    assert hub.requests_for(WEIGHTS)[-1].range is not None


def test_a_failure_is_kept_on_the_job(jobs, hub, token):
    hub.fail(WEIGHTS, Fault(corrupt=True))
    failed = outcome(jobs, jobs.start("embedder", token))
    assert (failed.status, failed.error.code) == ("failed", "checksum_mismatch")


def test_history_is_bounded(jobs, token):
    first = outcome(jobs, jobs.start("embedder", token))
    later = [jobs.start("embedder", token) for _ in range(5)]
    assert {job.status for job in later} == {"completed"}
    assert jobs.list() == later[-3:]
    refusal("not_found", jobs.get, first.id)
