"""Bring a model onto this machine by one path: plan, consent, provision.

provisioner = Provisioner(home)
plan = provisioner.plan("smollm2-360m")
model = provisioner.provision(plan.model, plan.consent_token)  # once the user has agreed
"""

from rushlight_provisioning.errors import ProvisioningCancelledError, ProvisioningError
from rushlight_provisioning.jobs import Job, Jobs
from rushlight_provisioning.provisioner import Provisioner
from rushlight_provisioning.records import (
    Advice,
    EncoderFacts,
    Geometry,
    InstalledModel,
    License,
    MeasuredPeak,
    ModelFacts,
    Plan,
    Progress,
    RemoteFile,
    Source,
)

__all__ = [
    "Advice",
    "EncoderFacts",
    "Geometry",
    "InstalledModel",
    "Job",
    "Jobs",
    "License",
    "MeasuredPeak",
    "ModelFacts",
    "Plan",
    "Progress",
    "Provisioner",
    "ProvisioningCancelledError",
    "ProvisioningError",
    "RemoteFile",
    "Source",
]
