"""Every instruction set against a plain reference: under the sanitizers, and emulated where need be."""

import platform
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from rushlight.device.kernels import LIBRARY
from rushlight.engine.kernels.build import FLAGS, INSTRUCTION_SETS, SOURCES, STRICT
from tests.kernels.random_model import CONTEXT, RandomModel, Shape
from tests.support.needs import needs_file, needs_kernels, needs_program

HERE = Path(__file__).parent
SHAPES = {
    "odd": Shape(
        72, 99, heads=7, kv_heads=1, head_size=16, vocab=37, bits=(8, 5, 4, 6, 8, 5), extras=True, rope=True
    ),
    "wide": Shape(
        64,
        136,
        heads=2,
        kv_heads=2,
        head_size=80,
        vocab=21,
        bits=(6, 8, 5, 4, 4, 8),
        extras=False,
        rope=False,
    ),
}
# (position, tokens): every size of block, passes over the edge of a segment, and rewinds.
PASSES = [(0, 1), (1, 2), (3, 3), (6, 31), (30, 220), (250, 7), (255, 18), (252, 5), (257, 1), (258, 29)]
TOKENS = np.random.default_rng(1).integers(0, 21, 287)
SANITIZED = ("-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
EMULATED = (f"-I{HERE / 'emulated'}", "-Wno-psabi")
PORTABLE = [SOURCES / f"{name}.c" for name in ("model", "decoder", "schedule", "pool")]


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    """`driver(name)` is the command that runs that instruction set."""
    folder = tmp_path_factory.mktemp("drivers")

    def compile_(*command):
        done = subprocess.run([*command, *STRICT, f"-I{SOURCES}"], cwd=folder, capture_output=True, text=True)
        assert not done.returncode, done.stderr

    @cache
    def sanitized_objects():
        compile_(needs_program("gcc"), *FLAGS, *SANITIZED, "-c", *PORTABLE)
        return [f"{source.stem}.o" for source in PORTABLE]

    @cache
    def build(name):
        instructions, _, way = name.partition("-")
        own = [HERE / "driver.c", SOURCES / "simd" / f"{instructions}.c", "-lm", "-pthread", "-o", name]
        own.append(f"-DKERNELS_UNDER_TEST={instructions}_kernels")
        if way == "qemu":
            flags = INSTRUCTION_SETS["aarch64"]["neon"]
            compile_(needs_program("aarch64-linux-gnu-gcc"), *FLAGS, *flags, "-static", *PORTABLE, *own)
            return [needs_program("qemu-aarch64"), "-cpu", "neoverse-n1", folder / name]
        if way == "native":
            flags = INSTRUCTION_SETS["x86_64"]["avx2"]
        else:
            needs_file("/usr/include/simde/x86/avx512.h")
            flags = EMULATED
        compile_("gcc", *FLAGS, *SANITIZED, *flags, *sanitized_objects(), *own)
        return [folder / name]

    if platform.machine() != "x86_64":
        pytest.skip("These drivers are built on x86-64.")
    return build


@pytest.fixture(scope="module", params=SHAPES)
def model(request, tmp_path_factory):
    return RandomModel(tmp_path_factory.mktemp(request.param), SHAPES[request.param])


def run(command, plan, weights, numbers, threads=3):
    stdin = np.array(numbers, np.int64).tobytes()
    return subprocess.run([*command, plan, weights, str(threads)], input=stdin, capture_output=True)


@cache
def logits_of(driver, name, model):
    numbers = [n for at, size in PASSES for n in (at, min(size, 32), size, *TOKENS[at : at + size])]
    done = run(driver(name), model.plan_file, model.weights_file, numbers)
    assert (done.returncode, done.stderr.decode()) == (0, "")
    return np.frombuffer(done.stdout, np.float32).reshape(-1, model.shape.vocab)


@pytest.mark.parametrize(
    "name", ["avx2-native", "avx_vnni-simde", "avx512_vnni-simde", "neon-simde", "neon-qemu"]
)
def test_each_matches_the_reference_and_all_but_avx2_agree_to_the_bit(driver, model, name):
    positions = [at for start, size in PASSES for at in range(start, start + size)[-32:]]
    expected = model.logits(TOKENS, averages=name == "avx2-native")[positions]
    errors = abs(logits_of(driver, name, model) - expected).max(axis=1) / expected.std()
    # Once float32 and float64 have rounded a key differently, many later inputs get a neighbouring code.
    assert np.median(errors[:6]) < 1e-5
    assert np.sort(errors[-29:])[2] < 5e-4
    assert errors.max() < 0.2
    if name != "avx2-native":
        np.testing.assert_array_equal(
            logits_of(driver, name, model), logits_of(driver, "avx_vnni-simde", model)
        )


@pytest.mark.parametrize(
    ("numbers", "message"),
    [
        ([0, 1, 1, 37], "outside the vocabulary"),
        ([0, 1, 1, -1], "outside the vocabulary"),
        ([512, 1, 1, 0], "beyond the end of the cache"),
        ([-1, 1, 1, 0], "longer than the model's context"),
        ([0, 2, 1, 0], "rows of logits"),
        ([0, 0, 1, 0], "rows of logits"),
        ([0, 1, 0], "rows of logits"),
        ([0, 33, 40, *[0] * 40], "rows of logits"),
        ([0, 1, CONTEXT + 1, *[0] * (CONTEXT + 1)], "longer than the model's context"),
    ],
)
def test_an_impossible_pass_is_refused(driver, model, numbers, message):
    done = run(driver("avx2-native"), model.plan_file, model.weights_file, numbers)
    assert done.stderr.startswith(b"refused: ")
    assert message in done.stderr.decode()


def test_no_damage_to_the_plan_is_a_crash(driver, model):
    plans = [model.plan[:length] for length in range(len(model.plan))]
    for index, number in enumerate(model.plan):
        for other in (number - 1, number + 1, number * 2, number // 2, 0, -1, 1 << 21, 1 << 62):
            plans.append(np.where(np.arange(len(model.plan)) == index, other, model.plan))
    done = run(driver("avx2-native"), "-", model.weights_file, [n for p in plans for n in (len(p), *p)], 1)
    assert (done.returncode, done.stderr.decode()) == (0, "")
    outcomes = done.stdout.decode().splitlines()
    assert len(outcomes) == len(plans)
    assert 0 < outcomes.count("ran") < len(plans) / 2


def test_weights_of_noise_are_no_crash(driver, model, tmp_path):
    (tmp_path / "noise").write_bytes(np.random.default_rng(0).bytes(model.weights_file.stat().st_size))
    done = run(driver("avx2-native"), model.plan_file, tmp_path / "noise", [0, 5, 20, *TOKENS[:20]])
    assert (done.returncode, done.stderr.decode()) == (0, "")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="It runs this Python on other x86 processors.")
@pytest.mark.parametrize(
    ("processor", "chosen"), [("Nehalem", None), ("IvyBridge", None), ("Haswell", b"avx2")]
)
def test_the_library_loads_on_any_processor_and_chooses_only_what_it_has(processor, chosen):
    needs_kernels()
    ask = "from ctypes import *; import sys; name = CDLL(sys.argv[1]).rushlight_instruction_set; "
    ask += "name.restype = c_char_p; print(name())"
    command = [needs_program("qemu-x86_64"), "-cpu", processor, sys.executable, "-S", "-c", ask, LIBRARY]
    assert subprocess.run(command, capture_output=True, text=True).stdout == f"{chosen}\n"
