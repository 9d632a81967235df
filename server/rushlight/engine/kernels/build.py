"""Compile the library: `python -m rushlight.engine.kernels.build`. The build hook runs this file too.

It imports nothing of Rushlight's, since the hook runs before anything is installed.
"""

import argparse
import importlib.util
import os
import platform
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent
SOURCES = FOLDER / "src"
FLAGS = (
    *("-std=gnu11", "-O2", "-ftree-vectorize", "-fno-math-errno", "-fvisibility=hidden"),
    "-ffp-contract=off",  # Or compilers would fuse different operations, and round differently.
)
# Not when installing: a newer compiler's new warning must not stop that.
STRICT = ("-Wall", "-Wextra", "-Werror", "-Wno-unused-parameter")
_AVX2 = ("-mavx2", "-mfma", "-mf16c")
INSTRUCTION_SETS: dict[str, dict[str, Sequence[str]]] = {
    "x86_64": {
        "avx2": _AVX2,
        "avx_vnni": (*_AVX2, "-mavxvnni"),
        "avx512_vnni": (*_AVX2, "-mavx512f", "-mavx512bw", "-mavx512vnni"),
    },
    "aarch64": {"neon": ("-march=armv8.2-a+dotprod",)},
}
_ZIG_NEON = ("-mcpu=baseline+dotprod",)  # zig has its own names for processors.
_LIBRARY_NAMES = {"macos": "rushlight_kernels.dylib", "windows": "rushlight_kernels.dll"}


class BuildError(Exception):
    pass


@dataclass(frozen=True)
class Target:
    machine: str
    system: str

    @classmethod
    def here(cls) -> "Target":
        # Under emulation, Windows names the real processor, and the library must suit the interpreter.
        name = sysconfig.get_platform().removeprefix("win-") if os.name == "nt" else platform.machine()
        machine = {"amd64": "x86_64", "arm64": "aarch64"}.get(name, name)
        return cls(machine, {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform))

    @property
    def has_kernels(self) -> bool:
        return self.machine in INSTRUCTION_SETS and self.system in ("linux", "macos", "windows")

    @property
    def library_name(self) -> str:
        return _LIBRARY_NAMES.get(self.system, "rushlight_kernels.so")


def system_compiler() -> list[str] | None:
    """`CC`, or cc, if it is there and knows every instruction set."""
    if os.name == "nt":
        return None
    compiler = shlex.split(os.environ.get("CC") or "cc")
    flags = [flag for flags in INSTRUCTION_SETS[Target.here().machine].values() for flag in flags]
    with tempfile.TemporaryDirectory() as folder:
        try:
            probe = [str(SOURCES / "model.c"), "-shared", "-fPIC", "-o", f"{folder}/probe"]
            _run([*compiler, *FLAGS, *flags, *probe])
        except BuildError:
            return None
    return compiler


def zig_compiler(target: Target) -> list[str]:
    if not importlib.util.find_spec("ziglang"):
        raise BuildError("There is no C compiler for the kernels. Run `pip install ziglang`, and try again.")
    abi = {"linux": "gnu.2.28", "macos": "none", "windows": "gnu"}[target.system]
    return [
        sys.executable,
        "-m",
        "ziglang",
        "cc",
        "-g0",
        "-target",
        f"{target.machine}-{target.system}-{abi}",
    ]


def build(folder: Path = FOLDER, target: Target | None = None, checks: Sequence[str] = ()) -> Path:
    """Write the library into `folder`. With a `target`, zig compiles it whatever else there is."""
    compiler = None if target else system_compiler()
    target = target or Target.here()
    is_zig, compiler = not compiler, compiler or zig_compiler(target)
    sources: dict[Path, Sequence[str]] = {
        SOURCES / "simd" / f"{name}.c": _ZIG_NEON if is_zig and name == "neon" else flags
        for name, flags in INSTRUCTION_SETS[target.machine].items()
    }
    sources |= dict.fromkeys(sorted(SOURCES.glob("*.c")), ())
    shared = () if target.system == "windows" else ("-fPIC", "-pthread")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as work, ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = [f"{work}/{source.stem}.o" for source in sources]
        commands = [
            [*compiler, *FLAGS, *checks, *shared, *flags, "-c", str(source), "-o", output]
            for (source, flags), output in zip(sources.items(), objects, strict=True)
        ]
        list(pool.map(_run, commands))
        library = Path(work, target.library_name)
        _run([*compiler, "-shared", *shared, *objects, "-lm", "-o", str(library)])
        return library.replace(folder / library.name)  # A running server keeps the one that it mapped.


def _run(command: Sequence[str]) -> None:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    except OSError as error:
        raise BuildError(f"{command[0]} cannot be run: {error}") from error
    if done.returncode:
        raise BuildError(f"{shlex.join(command)} failed:\n{done.stderr}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Compile Rushlight's kernels.")
    parser.add_argument("--target", help="such as aarch64-macos or x86_64-windows; needs ziglang")
    parser.add_argument("--out", type=Path, default=FOLDER, help="a folder; by default, the package's own")
    options = parser.parse_args()
    machine, _, system = (options.target or "").partition("-")
    target = Target(machine, system) if options.target else None
    if not (target or Target.here()).has_kernels:
        parser.error("the kernels are for x86_64 and aarch64, on linux, macos and windows")
    try:
        print(build(options.out, target, STRICT))
    except BuildError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
