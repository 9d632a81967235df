"""The child process of `preparation`: does one piece of work, and reports how it goes."""

from collections.abc import Callable
from typing import Any

from rushlight_child import Parent
from rushlight_provisioning.convert.errors import ConversionError


def main() -> None:
    parent = Parent()
    answer(parent.messages.get(), parent.send)


def answer(request: Any, send: Callable[[object], None]) -> None:
    try:
        send(("result", _work(request, lambda done: send(("progress", done)))))
    except (ConversionError, OSError) as error:
        send(("error", error))


def _work(request: Any, report: Callable[[float], None]) -> object:
    match request:
        case ("checkpoint", source, target, precision, fused_folder):
            from rushlight_provisioning.convert.checkpoint import convert_checkpoint

            convert_checkpoint(source, target, precision, report, fused_folder)
            return None
        case ("fused", bundle, target):
            from rushlight_provisioning.convert.fused.derive import derive_fused

            derive_fused(bundle, target)
            return None
        case ("encoder", source, target, precision):
            from rushlight_provisioning.convert.encoders.checkpoint import convert_encoder

            convert_encoder(source, target, precision, report)
            return None
        case ("bundle", bundle, edited_graph):
            from rushlight_provisioning.convert.bundle import prepare_bundle

            return prepare_bundle(bundle, edited_graph)
    raise ValueError(f"Unknown request: {request!r}")


if __name__ == "__main__":
    main()
