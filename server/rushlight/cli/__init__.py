"""The `rushlight` command. Each module is one command, and imports what is heavy only when it runs."""

import sys

import typer

from rushlight.cli.chat import chat
from rushlight.cli.doctor import doctor
from rushlight.cli.ingest import ingest
from rushlight.cli.mcp import mcp
from rushlight.cli.models import models
from rushlight.cli.pull import pull
from rushlight.cli.rm import rm
from rushlight.cli.serve import serve
from rushlight.cli.streams import accept_any_text
from rushlight.device.home import keep_new_files_private
from rushlight.errors import RushlightError
from rushlight_provisioning import ProvisioningError
from rushlight_rag.errors import RagError

app = typer.Typer(
    help="A local OpenAI-compatible server that answers from your documents. "
    "Start with `rushlight serve granite-4.0-350m`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Help is plain text: Rich would read `[/FOLDER]` as a tag.
)
for command in (serve, models, pull, rm, ingest, chat, mcp, doctor):
    app.command()(command)


def main() -> None:
    keep_new_files_private()
    accept_any_text()
    try:
        app(prog_name="rushlight")
    except (RushlightError, ProvisioningError, RagError) as error:
        sys.exit(f"rushlight: {error.message}")
    except OSError as error:
        if error.filename is None:
            raise
        sys.exit(
            f"rushlight: Cannot use {error.filename}: {error.strerror}. "
            "Check its owner and permissions, or set RUSHLIGHT_HOME to another folder."
        )
