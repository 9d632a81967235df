import pytest
from typer.main import get_command
from typer.testing import CliRunner

from rushlight.cli import app

COMMANDS = get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_every_description_as_it_was_written(name):
    result = CliRunner().invoke(app, [name, "--help"])
    assert result.exit_code == 0, result.exception
    for described in (COMMANDS[name], *COMMANDS[name].params):
        assert "".join(described.help.split()) in "".join(result.output.split())
