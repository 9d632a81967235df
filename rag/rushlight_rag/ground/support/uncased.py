"""Names that a sentence makes up in a script without capitals.

Such a name is known only by where it stands: beside a title, say, or after "in" when a place was asked for.
Other words stand there too. So one counts only if the sources have a word of their own in such a place, and
the sentence has none of those but a new one.
"""

import re
from collections.abc import Iterator, Sequence

from anyascii import anyascii

from rushlight_rag.ground.names import Name
from rushlight_rag.ground.overlap import Keywords
from rushlight_rag.index.words.stems import is_function_word
from rushlight_rag.index.words.tokens import HAN, HANGUL, fold

_ARABIC, _HEBREW, _DEVANAGARI = "\u0621-\u065f\u0671-\u06d3", "\u05d0-\u05ea", "\u0900-\u0963"
_LETTER = f"[{_ARABIC}{_HEBREW}{_DEVANAGARI}]"
_WORD = rf"(?<!{_LETTER})({_LETTER}{{3,20}})(?!{_LETTER})"
_PAIR = rf"((?:(?![的了是在于由和与这那该个些其本此])[{HAN}]){{2}})"
_JAPANESE = rf"(?<![{HAN}\u30a1-\u30fc])([{HAN}]{{2,5}}|[\u30a1-\u30fc]{{3,20}})"
_KOREAN = rf"(?<![{HANGUL}])([{HANGUL}]{{2,4}}?)"
_UNCASED = re.compile(rf"{_LETTER}|[{HAN}{HANGUL}\u30a1-\u30fc]")
# Those that seldom begin another word.
_SURNAMES = (
    "王李张張刘劉陈陳杨楊赵趙吴吳徐孙孫朱郭郑鄭梁宋唐"
    "韩韓冯馮邓鄧曹彭萧肖潘袁蔡蒋蔣魏吕沈姚卢崔谭汪廖贾邹孟秦邱尹薛郝"
)
_GIVEN_NAMES = (
    "محمد [أا]حمد محمود مصطفى خالد عمر عثمان يوسف [إا]براهيم [إا]سماعيل حسين طارق ياسر سامي سمير وليد هشام "
    "فيصل فهد ناصر سلمان حمزة زياد عبد\\w* فاطمة عائشة خديجة مريم زينب سارة ليلى سلمى نورة"
)

_ALWAYS = (
    (
        rf"(?:(?<![{HAN}])|(?<=[由是叫为為给給和与與及者理长長师師授人]))([{_SURNAMES}](?![的了是在和])[{HAN}])",
        rf"{_PAIR}(?=先生|女士|教授|博士)",
        rf"{_JAPANESE}(?=さん|氏|様)",
        rf"{_KOREAN}(?= ?씨| 님)",
        rf"\b[وبل]?({'|'.join(_GIVEN_NAMES.split())})\b",
        rf"\b(?:السيدة?|الدكتورة?|المهندسة?|الشيخ|بن|بنت|श्री|श्रीमती) {_WORD}",
    ),
    (rf"{_PAIR}(?<![城上超节節反])(?=[市省县縣県](?![场場]))", rf"\b(?:مدينة|محافظة|شارع) {_WORD}"),
    (rf"{_PAIR}(?=公司|集团|集團|银行|銀行|大学|大學)", rf"\b(?:شركة|جامعة|بنك) {_WORD}"),
)
_WHO = re.compile(r"[谁誰]|哪位|누[구가]|\bمن (?!أين|اين)|\bמי\b|कौन|किसने")
_OF_A_PERSON = (
    rf"(?<=[由是叫为為]){_PAIR}",
    rf"{_JAPANESE}(?=が|です|によ)",
    rf"{_KOREAN}(?=[이가]\b|입니다)",
    rf"\b(?:هو|هي|قبل|بواسطة|تأليف|ידי) {_WORD}",
    rf"{_WORD} (?:ने|द्वारा)",
)
_WHERE = re.compile(r"哪[里裡儿兒]|哪[个個座](?:城|国|國|地)|何[处地]|どこ|어디|\b[أا]ين\b|איפה|היכן|कहा[ँं]")
_OF_A_PLACE = (
    rf"(?<=[在于於自是]){_PAIR}",
    rf"{_JAPANESE}(?=[でに])",
    rf"{_KOREAN}(?=에|입니다)",
    rf"\b(?:في|إلى|هي|هو) {_WORD}",
    rf"\bב([{_HEBREW}]{{3,20}})",
    rf"{_WORD} में",
)


def invented_names(sentence: str, question: str, shown: str, known: str, keywords: Keywords) -> list[Name]:
    """`shown` is what the model was shown. A name that is anywhere in `known` is not invented."""
    if not _UNCASED.search(sentence):
        return []
    kinds: list[Sequence[str]] = [*_ALWAYS]
    if _WHO.search(question):
        kinds[0] = [*kinds[0], *_OF_A_PERSON, *_beside_the_words_of(question)]
    if _WHERE.search(question):
        kinds[1] = [*kinds[1], *_OF_A_PLACE]
    found = []
    for places in kinds:
        new = [name for name in _standing_in(places, sentence) if not _has(known, name.text, keywords)]
        theirs = {name.text for name in _standing_in(places, shown)} if new else set()
        theirs = {each for each in theirs if not _has(question, each, keywords)}
        if theirs and not any(_has(sentence, each, keywords) for each in theirs):
            found += new
    return found


def _beside_the_words_of(question: str) -> list[str]:
    """Who did a thing stands next to the words that say what was done. An Arabic name has no article."""
    words = "|".join(word for word in re.findall(_WORD, question) if not is_function_word(word))
    after = re.search(f"[谁誰]([{HAN}])", question)
    return [
        *([rf"(?:{words}) (?!ال){_WORD}", rf"(?!ال){_WORD} (?:{words})"] if words else []),
        *([rf"{_PAIR}(?={after[1]})"] if after else []),
    ]


def _standing_in(places: Sequence[str], text: str) -> Iterator[Name]:
    spans = {match.span(1) for place in places for match in re.finditer(place, text)}
    for start, end in sorted(spans):
        if not is_function_word(word := text[start:end]):
            yield Name(start, end, (word,), within=text)


def _has(text: str, word: str, keywords: Keywords) -> bool:
    """With any prefix or ending, and in either way of writing Han characters."""
    if re.match(f"[{HAN}]", word):
        return anyascii(word) in anyascii(text)
    return fold(word) in fold(text) or set(keywords(word)) <= set(keywords(text))
