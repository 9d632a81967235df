"""Whether Linux is saving power."""

from pathlib import Path

from rushlight.device.kernel_files import read_text


def read_low_power(root: Path) -> bool | None:
    """A desktop's power-saver mode selects the firmware's `low-power` profile."""
    profile = read_text(root / "sys/firmware/acpi/platform_profile")
    return profile == "low-power" if profile else None
