"""Which builds of a chat model each execution provider runs. Pure."""

from typing import Literal

from rushlight_provisioning.errors import ProvisioningError
from rushlight_provisioning.records import ModelFacts, Precision

Provider = Literal["cpu", "cuda"]

CUDA_PRECISION: Precision = "fp16"


def require_runnable(facts: ModelFacts, provider: Provider, *, installed: bool) -> None:
    """The runtime would load a CPU build under CUDA without complaint, and run most of it on the CPU."""
    if provider != "cuda" or facts.kind != "chat" or facts.precision == CUDA_PRECISION:
        return
    if facts.precision:
        name = facts.id.removesuffix(f":{facts.precision}")
        problem = f"{name}:{facts.precision} is a build for the CPU"
        advice = f"Run `rushlight pull {name}:{CUDA_PRECISION}`"
    elif facts.built_for_cpu or (installed and facts.geometry and facts.geometry.kv_element_bytes == 4):
        problem = f"{facts.id} is a bundle for the CPU: its attention is fp32"
        advice = "Use a bundle built for CUDA, or a checkpoint"
    else:
        return
    raise ProvisioningError(
        "unsupported_runtime",
        f"{problem}, which the cuda provider does not run. {advice}, or set engine.provider to cpu.",
    )
