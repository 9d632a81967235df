import shutil
import sysconfig

import pytest

from tests.deploy.programs import ROOT, attempt, program, run

pytestmark = pytest.mark.system

UNIT = ROOT / "deploy/systemd/rushlight.service"


def test_systemd_accepts_every_line(tmp_path):
    # It also checks that the command exists, so the unit is given this installation's.
    command = shutil.which("rushlight", path=sysconfig.get_path("scripts"))
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/opt/rushlight/bin/rushlight", f'"{command}"'))

    verified = attempt(program("systemd-analyze"), "verify", unit)

    assert verified.returncode == 0, verified.stderr
    assert UNIT.name not in verified.stderr  # An unknown key is only a warning.


def test_the_exposure_is_at_most_2_of_10():
    assert "OK" in run(program("systemd-analyze"), "security", "--offline=true", "--threshold=20", UNIT)
