"""Reads the small text files of /proc and /sys. One that is missing or unreadable says nothing."""

from pathlib import Path


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="surrogateescape").strip()
    except OSError:
        return ""


def read_number(path: Path) -> int | None:
    """None also for a word such as `max`."""
    try:
        return int(read_text(path))
    except ValueError:
        return None


def read_table(path: Path) -> dict[str, int]:
    """Lines of a name and a number, as in `memory.stat`."""
    rows = (line.partition(" ") for line in read_text(path).splitlines())
    return {name: int(value) for name, _, value in rows if value.isdecimal()}
