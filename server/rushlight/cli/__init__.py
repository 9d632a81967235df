"""The `rushlight` command. A command imports what is heavy only when it runs."""

import sys
from typing import Annotated

import typer

from rushlight.cli.asking.chat import ask, chat
from rushlight.cli.asking.search import search
from rushlight.cli.doctor import doctor
from rushlight.cli.documents.ingest import ingest
from rushlight.cli.documents.mcp import mcp
from rushlight.cli.documents.stores import stores
from rushlight.cli.models import list_installed, models
from rushlight.cli.pull import pull
from rushlight.cli.rm import rm
from rushlight.cli.serve import serve
from rushlight.cli.status import ps, status, stop
from rushlight.cli.streams import accept_any_text
from rushlight.cli.terminal import show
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
for command in (serve, ask, chat, search, ingest, models, pull, rm, status, ps, stop, mcp, doctor):
    app.command()(command)
app.command("list")(list_installed)
app.command("ls", hidden=True)(list_installed)
app.add_typer(stores, name="stores")


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"rushlight {version('rushlight')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", "-V", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    pass


def main() -> None:
    keep_new_files_private()
    accept_any_text()
    try:
        app(prog_name="rushlight")
    except (RushlightError, ProvisioningError, RagError) as error:
        show(f"rushlight: {error.message}", err=True)
        sys.exit(1)
    except OSError as error:
        if error.filename is None:
            raise
        sys.exit(
            f"rushlight: Cannot use {error.filename}: {error.strerror}. "
            "Check its owner and permissions, or set RUSHLIGHT_HOME to another folder."
        )
