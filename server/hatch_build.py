"""The build hook, which compiles the kernels into a wheel, or in place for an editable install."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

ZIG = "ziglang>=0.17,<0.18"

_kernels = runpy.run_path(str(Path(__file__).parent / "rushlight/engine/kernels/build.py"))


class KernelsHook(BuildHookInterface[Any]):
    def dependencies(self) -> list[str]:
        needs_zig = _kernels["Target"].here().has_kernels and not _kernels["system_compiler"]()
        return [ZIG] if needs_zig else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not _kernels["Target"].here().has_kernels:
            return
        library = _kernels["build"]()
        if version != "editable":
            build_data["artifacts"].append(f"/{library.relative_to(self.root).as_posix()}")
        # Nothing has checked what a manylinux tag would promise.
        platform = next(tag for tag in platform_tags() if not tag.startswith(("manylinux", "musllinux")))
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")  # It does not link to Python.
