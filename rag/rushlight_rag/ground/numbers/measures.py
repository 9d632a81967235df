"""What a figure counts, where that is a common unit: "two years" does not bear out "two weeks"."""

import re

from rushlight_rag.index.words.tokens import fold

_CURRENCIES = {
    "€": "€ eur euro euros евро 欧元 ユーロ",
    "$": "$ us$ usd dollar dollars dólares долларов доллара 美元 ドル",
    "£": "£ gbp 英镑",
    "¥": "¥ yen yuan 元 円",
    "₽": "₽ roubles rubles руб рублей рубля",
}
_OTHERS = {
    "%": "% ％ ٪ percent prozent procent процентов процента",
    "year": "year years jahr jahre jahren jaar ans año años anos anni год года лет 年 년 سنوات साल",
    "month": "month months monat monate monaten maanden mois mes meses mesi месяц месяца месяцев "
    "个月 ヶ月 か月 개월",
    "week": "week weeks woche wochen weken semaine semaines semana semanas settimane недели недель 周 週",
    "day": "day days tag tage tagen dagen jour jours día días giorni день дня дней 天 أيام दिन",
    "hour": "hour hours stunde stunden heures horas часа часов 小时 時間",
    "minute": "minute minutes min minuten minutos minuti минут минуты 分钟",
    "second": "seconds sec sekunden secondes segundos секунд 秒",
    "ms": "ms millisecond milliseconds",
    "mm": "mm millimetres millimeters",
    "cm": "cm centimetres centimeters",
    "m": "metre metres meter meters метров 米",
    "km": "km kilometre kilometres kilometer kilometers км 公里",
    "mile": "mile miles mi",
    "foot": "foot feet ft",
    "mg": "mg milligrams мг 毫克",
    "g": "g gram grams gramm 克",
    "kg": "kg kilo kilos kilogram kilograms kilogramm кг 公斤 千克",
    "t": "tonne tonnes ton tons tonnen тонн 吨",
    "lb": "lb lbs",
    "pound": "pound pounds",
    "oz": "oz ounce ounces",
    "inch": "inch inches",
    "°C": "°c celsius",
    "°F": "°f fahrenheit",
    "V": "volt volts",
    "W": "watt watts",
    "kW": "kw kilowatt kilowatts",
    "ml": "ml millilitres milliliters мл",
    "l": "litre litres liter liters литров",
    "kb": "kb kib kilobytes",
    "mb": "mb mib megabytes",
    "gb": "gb gib gigabytes",
    "tb": "tb tib terabytes",
}
_MEASURES = {fold(word): name for name, words in (_CURRENCIES | _OTHERS).items() for word in words.split()}
_UNSPACED = "|".join(word for word in _MEASURES if word >= "\u3040")
_AFTER = re.compile(rf"[-\s]?(?:degrees? (?=[CF]))?({_UNSPACED}|[%％٪€$£¥₽℃℉]|°?[^\W\d_]+)")
_BEFORE = re.compile(r"([€$£¥₽]|\b(?:EUR|USD|GBP))\s?$")
_COUNTERS = "个個点時名人位次楼层件本度岁歳只台间"


def measure_of(text: str, start: int, end: int) -> str | None:
    """That of the figure between `start` and `end`."""
    found = _beside(text, start, end)
    return _MEASURES[fold(found[1])] if found else None


def with_measure(text: str, start: int, end: int) -> str:
    found = _beside(text, start, end)
    return text[min(start, found.start()) : max(end, found.end())] if found else text[start:end]


def _beside(text: str, start: int, end: int) -> re.Match[str] | None:
    found = _BEFORE.search(text, max(start - 4, 0), start) or _AFTER.match(text, end)
    return found if found and fold(found[1]) in _MEASURES else None


def sign_of(word: str) -> str | None:
    """That of a currency or of a percentage. The yen and the yuan share theirs, and so get none."""
    measure = _MEASURES.get(fold(word))
    return measure if measure in ("€", "$", "£", "%") else None


def may_be_one(first: str, second: str) -> bool:
    return first == second or {first, second} in ({"pound", "£"}, {"pound", "lb"})


def is_money(measure: str | None) -> bool:
    return measure in _CURRENCIES or measure == "pound"


def is_counter(character: str) -> bool:
    """In Chinese and Japanese, such a word shows that a character before it is a number."""
    return bool(character) and character in _COUNTERS
