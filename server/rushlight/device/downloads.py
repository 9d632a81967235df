"""When this device may download: the settings and the network, as the provisioner's policy."""

from rushlight.device.device import Device
from rushlight.device.home import make_private
from rushlight.settings import Settings
from rushlight_provisioning import Plan, Provisioner


def build_provisioner(settings: Settings, device: Device) -> Provisioner:
    def refusal(plan: Plan) -> str | None:
        if not settings.provisioning.downloads:
            return "downloads are switched off by the setting provisioning.downloads"
        if not settings.provisioning.allow_metered and device.signals().network == "metered":
            return "the network is metered; wait for another, or set provisioning.allow_metered"
        return None

    make_private(settings.home)  # A download is often the first thing to create it.
    margin_bytes = settings.provisioning.disk_margin_bytes
    return Provisioner(
        settings.home, policy=refusal, disk_margin_bytes=margin_bytes, provider=settings.engine.provider
    )
