"""Shows a count of days as the date, time or duration that a format code asks for."""

import datetime

from rushlight_rag.read.formats.sheets.digits import Token

_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_LAST_DAY = 2_957_003  # The end of 9999, counted from 1904.


def serial_day(moment: datetime.datetime, *, from_1904: bool) -> float:
    start = datetime.datetime(1904, 1, 1) if from_1904 else datetime.datetime(1899, 12, 30)
    return (moment.replace(tzinfo=None) - start) / datetime.timedelta(days=1)


def shown_date(days: float, tokens: list[Token], *, from_1904: bool) -> str | None:
    """None for a number that is no date."""
    letters = [text.lower().lstrip("[")[:1] if kind in ("date", "elapsed") else "" for kind, text in tokens]
    is_span = not {"y", "d", "e"} & set(letters) and bool({"h", "s"} & set(letters))
    if not -693_000 < days <= _LAST_DAY + (0 if from_1904 else 1462):
        return None
    decimals = min(sum(token.kind == "digit" for token in tokens), 3)
    seconds, ticks = divmod(round((abs(days) if is_span else days) * 86_400 * 10**decimals), 10**decimals)
    # Excel counts a 29 February in 1900, so the days before it are off by one.
    start = datetime.datetime(1904, 1, 1) if from_1904 else datetime.datetime(1899, 12, 30 + (1 <= days < 60))
    moment = start + datetime.timedelta(seconds=seconds)
    has_meridiem = any(kind == "date" and "/" in text for kind, text in tokens)
    tick_digits = iter(str(ticks).zfill(decimals))
    shown = ["-" if is_span and days < 0 else ""]
    for index, (kind, text) in enumerate(tokens):
        if kind == "elapsed":
            shown.append(str(seconds // _SECONDS[letters[index]]).zfill(len(text) - 2))
        elif kind == "date":
            shown.append(_field(moment, text.lower(), _is_by_a_clock(letters, index), has_meridiem))
        else:
            shown.append(next(tick_digits, "0") if kind == "digit" else text)
    return "".join(shown)


def _is_by_a_clock(letters: list[str], index: int) -> bool:
    """An m is minutes after hours or before seconds, and otherwise the month."""
    return "".join(letters[:index]).endswith("h") or "".join(letters[index + 1 :]).startswith("s")


def _field(moment: datetime.datetime, code: str, is_by_a_clock: bool, has_meridiem: bool) -> str:
    letter, width = code[0], len(code)
    if "/" in code:
        return code.upper().split("/")[moment.hour >= 12]
    if letter in "ye":
        return f"{moment.year % 100:02}" if code in ("y", "yy") else str(moment.year)
    if letter in "mda" and width > 2:
        name = _MONTHS[moment.month - 1] if letter == "m" else _DAYS[moment.weekday()]
        return name[:3] if width == 3 else name[0] if code == "mmmmm" else name
    number = {
        "m": moment.minute if is_by_a_clock else moment.month,
        "d": moment.day,
        "h": (moment.hour % 12 or 12) if has_meridiem else moment.hour,
        "s": moment.second,
    }[letter]
    return str(number).zfill(min(width, 2))
