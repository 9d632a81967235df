"""The dates in a text, whether in figures or with a month's name, as ISO 8601 writes them."""

import re
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass

from rushlight_rag.index.words.tokens import fold

# English first; then German, French, Spanish, Portuguese, Italian, Dutch, the Nordic languages, Polish,
# Turkish, Russian and Ukrainian, where they differ.
_MONTH_NAMES = (
    "january jan januar jänner janvier janv enero ene janeiro gennaio januari stycznia ocak января январь январе січня",  # noqa: E501
    "february feb februar février févr febrero fevereiro febbraio februari lutego şubat февраля февраль феврале лютого",  # noqa: E501
    "march mar märz maerz mrz mars marzo março maart marts marca mart марта март марте березня",
    "april apr avril avr abril abr aprile kwietnia nisan апреля апрель апреле квітня",
    "may mai mayo maio maggio mei maj maja mayıs мая май мае травня",
    "june jun juni juin junio junho giugno czerwca haziran июня июнь июне червня",
    "july jul juli juillet juil julio julho luglio lipca temmuz июля июль июле липня",
    "august aug août agosto augustus augusti sierpnia ağustos августа август августе серпня",
    "september sep sept septembre septiembre setembro settembre września eylül сентября сентябрь сентябре вересня",  # noqa: E501
    "october oct oktober okt octobre octubre outubro ottobre października ekim октября октябрь октябре жовтня",  # noqa: E501
    "november nov novembre noviembre novembro listopada kasım ноября ноябрь ноябре листопада",
    "december dec dezember dez décembre diciembre dic dezembro dicembre desember grudnia aralık декабря декабрь декабре грудня",  # noqa: E501
)
_MONTHS = {fold(name): month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_LAST_YEAR_OF_THIS_CENTURY = 68  # For two digits, as POSIX has it.

_YEAR = r"(?P<year>[12]\d{3})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|o|\.)?"
_NAME = r"(?<![^\W\d_])(?P<name>[^\W\d_]{3,12})(?![^\W\d_])\.?"
_OF = r"(?:of |del? )?"
_GAP = r"[-_/\s]?"
# Where two overlap, the earlier form is taken.
_FORMS = [
    re.compile(rf"(?<!\d){form}(?!\d)", re.IGNORECASE)
    for form in (
        rf"{_YEAR}(?P<gap>[-/._]|\. )(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
        r"(?P<year>(?:19|20)\d\d)(?P<gap> ?)(?P<month>\d\d)(?P=gap)(?P<day>\d\d)",
        rf"(?P<day>\d\d?)(?P<gap>[-/._]|\. )(?P<either>\d\d?)(?P=gap){_YEAR}",
        r"(?P<day>\d\d?)(?P<gap>/)(?P<either>\d\d?)/(?P<year>\d\d)",
        r"(?<!\d[-.])(?P<day>\d\d)(?P<gap>[-.])(?P<either>\d\d)(?P=gap)(?P<year>\d\d)(?![-.]\d)",
        rf"(?:{_YEAR} ?[年년] ?)?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?(?=[日号號일])",
        rf"{_YEAR} ?[年년] ?(?P<month>\d\d?) ?(?=[月월])",
        rf"{_DAY}{_GAP}{_OF}{_NAME},?{_GAP}{_OF}{_YEAR}",
        rf"{_NAME}{_GAP}(?:the )?{_DAY}(?:,\s?|[-_/\s]){_YEAR}",
        rf"{_YEAR}[-_/]{_NAME}[-_/]{_DAY}",
        rf"(?P<day>\d\d?)[-/]{_NAME}[-/](?P<year>\d\d)",
        rf"{_NAME}{_GAP}(?:the )?(?P<day>\d\d?)(?:st|nd|rd|th)?(?![.,:]\d|\w|%)",
        rf"(?<!\d[.,:]){_DAY}{_GAP}{_OF}{_NAME}",
        rf"{_NAME},?{_GAP}{_OF}{_YEAR}",
        rf"{_YEAR}[-/_](?P<month>\d\d)",
        rf"(?P<month>\d\d?)/{_YEAR}",
    )
]
_FORMS_IN_FIGURES = [form for form in _FORMS if "name" not in form.groupindex]
# The forms are slow, so they are tried only within this many characters of a figure.
_REACH = 20
_FIGURES = re.compile(rf"\d+(?:\D{{1,{_REACH}}}\d+)*")
_LETTERS = re.compile(r"[^\W\d_]{3,}")


@dataclass(frozen=True)
class Date:
    start: int
    end: int
    readings: frozenset[str]
    """`2031-03-06`, `2031-03` or `--03-06`. There are two where day and month could be either way round."""

    @property
    def implied(self) -> frozenset[str]:
        """The readings, and each full one without its day and without its year."""
        full = [reading for reading in self.readings if len(reading) == len("2031-03-06")]
        return self.readings.union(*((reading[:7], f"-{reading[4:]}") for reading in full))

    @property
    def words(self) -> list[str]:
        """Its year, the English name of its month, and its day."""
        parts = [[*reading.replace("--", "-").split("-"), ""][:3] for reading in sorted(self.readings)]
        spelt = [
            (year, _MONTH_NAMES[int(month) - 1].split()[0], day.lstrip("0")) for year, month, day in parts
        ]
        return [word for words in spelt for word in words if word]


def month_of(word: str) -> int:
    """0 if it names none."""
    return _MONTHS.get(fold(word), 0)


def find_dates(text: str) -> list[Date]:
    """In their order in the text."""
    dates, taken = [], bytearray(len(text))
    for figures in _FIGURES.finditer(text):
        near = max(figures.start() - _REACH, 0), figures.end() + _REACH
        has_name = not _MONTHS.keys().isdisjoint(_LETTERS.findall(fold(text[slice(*near)])))
        forms = _FORMS if has_name else _FORMS_IN_FIGURES
        for match in (match for form in forms for match in form.finditer(text, *near)):
            start, end = match.span()
            is_here = start < figures.end() and figures.start() < end
            if is_here and not any(taken[start:end]) and (readings := frozenset(_readings(match))):
                dates.append(Date(start, end, readings))
                taken[start:end] = b"\1" * (end - start)
    return sorted(dates, key=lambda date: date.start)


def _readings(match: re.Match[str]) -> Iterator[str]:
    parts = match.groupdict()
    year, day = _year(parts.get("year")), int(parts["day"]) if parts.get("day") else None
    if name := parts.get("name"):
        is_a_verb = name == "may" and year is None and match.string[match.end() : match.end() + 1] == " "
        orders = [] if is_a_verb else [(month_of(name), day)]
    elif (either := parts.get("either")) and day is not None:
        month_first = "." not in parts["gap"] or int(either) > len(_MONTH_NAMES)
        orders = [(int(either), day), *([(day, int(either))] if month_first else [])]
    else:
        orders = [(int(parts["month"]), day)]
    for month, day in orders:
        if 1 <= month <= len(_MONTH_NAMES) and (
            day is None or 1 <= day <= monthrange(year or 2000, month)[1]
        ):
            yield f"{year or '-'}-{month:02}" + (f"-{day:02}" if day else "")


def _year(written: str | None) -> int | None:
    if written is None or len(written) == len("2031"):
        return int(written) if written else None
    return int(written) + (2000 if int(written) <= _LAST_YEAR_OF_THIS_CENTURY else 1900)
