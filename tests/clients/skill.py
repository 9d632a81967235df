"""Tests that can fail only because a model is too small. docs/clients.md has the evidence."""

import openai
import pytest

# Which of them loops changes from run to run, with the cache and the kernels' rounding.
_ENDLESS_JOKE = pytest.mark.xfail(
    reason="The model can repeat itself inside a joke's string until the cap.",
    raises=(openai.LengthFinishReasonError, ValueError),  # from chat, and from Responses
)

# By model, then by part of a test's id.
BEYOND_THE_MODEL = {
    "smollm2-360m": {
        "TestChat::test_structured_output": _ENDLESS_JOKE,
        "TestResponses::test_structured_output": _ENDLESS_JOKE,
    }
}
