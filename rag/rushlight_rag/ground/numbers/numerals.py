"""Numbers that are written as words, or in Han characters."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rushlight_rag.index.words.tokens import fold

# English, German, Dutch, French, Spanish, Portuguese, Italian and Russian, and the smallest in some others.
# A word after "?" also means something else, in its own language or in another.
_WORDS = {
    0: "zero ?null nul cero ноль",
    1: "?one eins ?une ?uno ?una ?uma один одна одно одного одной ?bir ?ένα ?واحد ?एक",
    2: "two zwei twee deux ?dos dois duas ?due два две двух dwa dwie iki δύο اثنان اثنين दो",
    3: "three drei drie trois ?tres ?tre три трех trzy τρία τρεις ثلاثة ثلاث तीन",
    4: "four vier quatre cuatro quatro quattro четыре четырех cztery dört τέσσερα أربعة أربع चार",
    5: "five fünf vijf cinq cinco cinque пять пяти pięć πέντε خمسة خمس पांच पाँच",
    6: "six sechs zes seis ?sei шесть шести sześć έξι ستة ست छह",
    7: "seven sieben zeven ?sept siete sete sette семь ?семи siedem yedi επτά سبعة سبع सात",
    8: "eight acht huit ocho oito ?otto восемь восьми osiem sekiz οκτώ ثمانية ثماني आठ",
    9: "nine neun negen ?neuf nueve ?nove девять девяти dziewięć dokuz εννέα تسعة تسع नौ",
    10: "ten zehn tien dix diez ?dez dieci десять десяти dziesięć δέκα عشرة عشر दस",
    11: "eleven ?elf onze ?once undici одиннадцать",
    12: "twelve dozen zwölf twaalf douze doce ?doze dodici двенадцать",
    13: "thirteen dertien treize trece treze tredici тринадцать",
    14: "fourteen veertien quatorze catorce catorze quattordici четырнадцать",
    15: "fifteen quinze ?quince quindici пятнадцать",
    16: "sixteen sechzehn ?seize dieciséis dezesseis sedici шестнадцать",
    17: "seventeen siebzehn diecisiete dezessete diciassette семнадцать",
    18: "eighteen dieciocho dezoito diciotto восемнадцать",
    19: "nineteen diecinueve dezenove diciannove девятнадцать",
    20: "twenty zwanzig twintig vingt veinte veinti vinte ?venti двадцать двадцати",
    30: "thirty dreißig dertig trente treinta trinta trenta тридцать тридцати",
    40: "forty vierzig veertig quarante cuarenta quarenta quaranta сорок сорока",
    50: "fifty fünfzig vijftig cinquante cincuenta cinquenta cinquanta пятьдесят",
    60: "sixty sechzig zestig soixante sesenta sessenta sessanta шестьдесят",
    70: "seventy siebzig zeventig setenta settanta семьдесят",
    80: "eighty achtzig tachtig quatrevingt quatrevingts ochenta oitenta ottanta восемьдесят",
    90: "ninety neunzig negentig noventa novanta девяносто",
    100: "hundred hundert honderd cien ciento cientos cem cento сто",
    200: "двести duzentos",
    300: "триста trezentos",
    500: "пятьсот quinientos quinhentos",
    10**3: "thousand tausend duizend mille mila ?mil тысяча тысячи тысяч тыс ?ألف हज़ार हजार",
    10**5: "lakh लाख",
    10**6: "million millions millionen mio miljoen millón millones milhão milhões milione milioni миллион "
    "миллиона миллионов млн مليون",
    10**7: "crore करोड़",
    10**9: "billion billions milliarde milliarden mrd miljard milliard milliards bilhão bilhões miliardo "
    "miliardi миллиард миллиарда миллиардов млрд مليار",
    10**12: "trillion",
}
_ORDINALS = (
    "?first ?erste ?ersten", "?second zweite zweiten deuxième ?segundo втором второй",
    "third dritte dritten troisième tercero третьем третий", "fourth vierte vierten", "fifth fünfte fünften",
    "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh", "twelfth", "thirteenth", "fourteenth",
    "fifteenth", "sixteenth", "seventeenth", "eighteenth", "nineteenth", "twentieth",
)  # fmt: skip
_LISTED = [
    (value, word) for value, words in [*_WORDS.items(), *enumerate(_ORDINALS, 1)] for word in words.split()
]
_VALUES = {fold(word.lstrip("?")): value for value, word in _LISTED}
_ORDINAL = {fold(word.lstrip("?")) for words in _ORDINALS for word in words.split()}
_DOUBTFUL = {fold(word[1:]) for _, word in _LISTED if word[0] == "?"}
# German, Dutch, Spanish and Italian run them together.
_IN_COMPOUNDS = _VALUES | {"ein": 1, "een": 1, "und": 0, "en": 0}
_PART = re.compile("|".join(sorted(_IN_COMPOUNDS, key=len, reverse=True)))
_SHORTEST_COMPOUND, _LONGEST_COMPOUND = 7, 64
_WORD = re.compile(r"(?i:quatre[- ]vingts?)|(?:[^\W\d_]|[\u0900-\u0963])+")
_JOINT = re.compile(r"[- ]| (?:and|et|y|e) ")

_HAN_RUN = re.compile("[〇零一二两兩三四五六七八九十][〇零一二两兩三四五六七八九十百千万萬億亿]{0,31}")
_HAN_VALUES = {"两": 2, "兩": 2, "만": 10**4, "억": 10**8, "천": 10**3}
_HUNDRED, _THOUSAND, _MYRIAD = 100, 1000, 10_000
_POWERS = {"k": 3, "mn": 6, "bn": 9}
_POWERS_OF_MONEY = {"m": 6, "mm": 6, "mil": 6, "b": 9, "bil": 9, "t": 12, "tn": 12}

SCALE_WORDS = (
    *_POWERS,
    *"万萬億亿",
    *(word for value, word in _LISTED if value >= _THOUSAND and word[0] != "?"),
)
"""Those that multiply any figure before them."""


@dataclass(frozen=True)
class Numeral:
    start: int
    end: int
    value: int
    is_doubtful: bool
    """It may be another word, as in "no one" or 十分."""
    is_ordinal: bool = False


def find_numerals(text: str) -> Iterator[Numeral]:
    start, end, values, is_doubtful = 0, 0, list[int](), False
    for word in _WORD.finditer(text):
        folded = fold(word[0]).replace("-", "").replace(" ", "")
        if not (parts := _parts(folded)):
            continue
        if values and _JOINT.fullmatch(text, end, word.start()) and _continues(values[-1], parts[0]):
            end, values, is_doubtful = word.end(), values + parts, False
            continue
        if values:
            yield _in_words(text, start, end, values, is_doubtful)
        start, end, values, is_doubtful = *word.span(), [*parts], folded in _DOUBTFUL
    if values:
        yield _in_words(text, start, end, values, is_doubtful)
    for run in _HAN_RUN.finditer(text):
        values = [_han_value(character) for character in run[0]]
        value = int("".join(map(str, values))) if max(values) < 10 else _total(values, 10, _MYRIAD)
        yield Numeral(*run.span(), value, len(values) == 1)


def _in_words(text: str, start: int, end: int, values: Sequence[int], is_doubtful: bool) -> Numeral:
    is_ordinal = fold(text[start:end]) in _ORDINAL
    return Numeral(start, end, _total(values, _HUNDRED, _THOUSAND), is_doubtful, is_ordinal)


def power_of(word: str, *, of_money: bool = False) -> int:
    """The power of ten that a word after digits stands for. "5m" is a length unless a currency leads it."""
    if all(character in "百千万萬億亿천만억" for character in word):
        return sum(len(str(_han_value(character))) - 1 for character in word)
    folded = fold(word)
    if power := _POWERS.get(folded) or (of_money and _POWERS_OF_MONEY.get(folded)):
        return power
    return len(str(value)) - 1 if (value := _VALUES.get(folded, 0)) >= _THOUSAND else 0


def _han_value(character: str) -> int:
    return _HAN_VALUES.get(character) or int(unicodedata.numeric(character))


def _parts(word: str) -> list[int]:
    if word in _VALUES:
        return [_VALUES[word]]
    if (
        not _SHORTEST_COMPOUND <= len(word) <= _LONGEST_COMPOUND
        or "".join(parts := _PART.findall(word)) != word
    ):
        return []
    return [_IN_COMPOUNDS[part] for part in parts]


def _continues(last: int, following: int) -> bool:
    """ "Twenty one" is one number, and "two three" is two."""
    if following >= _HUNDRED or last >= _HUNDRED:
        return following != last
    return last >= 20 and last % 10 == 0 and following < (20 if last in (60, 80) else 10)


def _total(values: Sequence[int], least_factor: int, least_scale: int) -> int:
    """A factor multiplies the number before it, and a scale all that is smaller."""
    total = group = last = 0
    for value in values:
        if value >= least_scale:
            below = total % value
            total, group, last = total - below + ((below + group + last) or 1) * value, 0, 0
        elif value >= least_factor and str(value).rstrip("0") == "1":
            group, last = group + (last or 1) * value, 0
        else:
            last += value
    return total + group + last
