"""The documents, opened by a command itself rather than through a server."""

from collections.abc import Collection
from contextlib import closing

from rushlight.device.device import Device
from rushlight.device.downloads import build_provisioner
from rushlight.device.planner import MemoryPlanner
from rushlight.settings import Settings
from rushlight.state.chats.kept import KeptChats
from rushlight.state.encoders import Encoders
from rushlight.state.library import open_library
from rushlight.state.responses import StoredResponses
from rushlight_rag.library import Library


def own_encoders(settings: Settings) -> Encoders:
    device = Device(settings.device)
    planner = MemoryPlanner(settings, device)
    return Encoders(build_provisioner(settings, device), planner, settings.rag.encoder_idle_seconds)


def own_library(settings: Settings, encoders: Encoders) -> closing[Library]:
    def erase_quotes(file_ids: Collection[str]) -> None:
        with closing(StoredResponses(settings.home, settings.responses, library.present_text)) as responses:
            responses.erase_files(file_ids)
        with closing(KeptChats(settings.home, library.present_text)) as chats:
            chats.erase_files(file_ids)

    library = open_library(settings, encoders, erase_quotes)
    return closing(library)
