"""The wheel, built from the sdist, and a git URL, each installed away from the checkout.

They go through uv, which makes a fresh environment many times faster than pip. `make` itself uses pip.
"""

import os
import sys
import zipfile
from pathlib import Path

import pytest

from rushlight.device.kernels import LIBRARY
from tests.deploy.journey import check_page_chat_and_rag, write_documents
from tests.deploy.programs import ROOT, UNDISTURBED, ready_port, run, started
from tests.support.real_models import CHAT_MODEL, real_home
from tests.support.server import copy_models

pytestmark = pytest.mark.system

UV = (sys.executable, "-m", "uv", "--system-certs", "--no-python-downloads")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    # An sdist, and then a wheel from that.
    run(*UV, "build", "--python", sys.executable, "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture
def git_url():
    """The last commit, whatever the work tree holds."""
    if not (ROOT / ".git").exists():
        pytest.skip("This is not a git checkout.")
    return f"git+{ROOT.as_uri()}"


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """Of a new environment. Both installs use it, so that the dependencies are fetched once."""
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    return folder / ("Scripts" if sys.platform == "win32" else "bin")


def test_the_wheel_holds_every_file_of_the_packages_and_no_other(wheel):
    expected = {
        path.relative_to(package.parent).as_posix()
        for package in ROOT.glob("*/rushlight*/")
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not package.parent.name.startswith(".")
    }
    expected.add(f"rushlight/engine/kernels/{LIBRARY.name}")
    assert not wheel.name.endswith("-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_an_install_outside_the_checkout_runs_chat_and_rag(source, scripts, tmp_path, request):
    unwanted = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")  # uv leaves compiling to the first import.
    environment = {name: value for name, value in os.environ.items() if name not in unwanted}
    environment |= UNDISTURBED | {"RUSHLIGHT_HOME": str(tmp_path / "home"), "RUSHLIGHT_API_KEY": "key"}
    away = {"cwd": tmp_path, "env": environment}
    install = (*UV, "pip", "install", "--python", scripts.parent, "--reinstall-package", "rushlight")
    run(*install, "--constraint", ROOT / "constraints.txt", request.getfixturevalue(source), **away)
    module = run(scripts / "python", "-c", "import rushlight; print(rushlight.__file__, end='')", **away)
    assert Path(module).is_relative_to(scripts.parent)

    copy_models(real_home(), tmp_path / "home")
    serve = ("serve", CHAT_MODEL, "--port", "0", "--docs", write_documents(tmp_path / "papers"))
    with started(scripts / "rushlight", *serve, **away) as server:
        check_page_chat_and_rag(ready_port(server), "key")
