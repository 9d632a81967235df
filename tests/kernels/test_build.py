"""What an installer is told that it needs, in order to build the kernels."""

from pathlib import Path

import pytest
from hatchling.build import get_requires_for_build_editable, get_requires_for_build_wheel

from tests.support.needs import needs_program


@pytest.fixture(autouse=True)
def _in_the_checkout(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])


def test_zig_is_not_fetched_where_there_is_a_compiler(monkeypatch):
    monkeypatch.setenv("CC", needs_program("gcc"))
    assert get_requires_for_build_wheel() == []


@pytest.mark.parametrize("compiler", ["no-such-compiler", "false"])
@pytest.mark.parametrize("requirements", [get_requires_for_build_wheel, get_requires_for_build_editable])
def test_zig_stands_in_for_a_compiler_that_is_missing_or_fails(monkeypatch, compiler, requirements):
    monkeypatch.setenv("CC", compiler)
    assert requirements()[0].startswith("ziglang")
