"""The child process of `preparation`: does one piece of work, and reports on stdout."""

import json
import os
import sys
import threading
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

from rushlight_provisioning.convert.errors import ConversionError
from rushlight_provisioning.records import Precision


def main() -> None:
    form, *arguments = sys.argv[1:]
    try:
        outcome = _convert(*arguments) if form == "checkpoint" else _prepare(*arguments)
    except ConversionError as error:
        outcome = {"refusal": str(error)}
    except OSError as error:
        outcome = {"errno": error.errno, "reason": str(error)}
    _send("@outcome", outcome)


def _convert(source: str, target: str, precision: str) -> dict[str, Any]:
    from rushlight_provisioning.convert.checkpoint import convert_checkpoint

    _exit_with_parent()
    convert_checkpoint(
        Path(source), Path(target), cast(Precision, precision), lambda done: _send("@progress", done)
    )
    return {}


def _prepare(bundle: str, edited_graph: str) -> dict[str, Any]:
    from rushlight_provisioning.convert.bundle import prepare_bundle

    _exit_with_parent()
    return asdict(prepare_bundle(Path(bundle), Path(edited_graph)))


def _send(kind: str, payload: object) -> None:
    # On a line of its own, whatever a library has printed.
    print(f"\n{kind} {json.dumps(payload)}", flush=True)


def _exit_with_parent() -> None:
    """Call after the imports: on Windows a pending read of stdin can block the loading of a DLL."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


if __name__ == "__main__":
    main()
