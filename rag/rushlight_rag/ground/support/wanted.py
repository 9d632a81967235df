"""What kind of answer a question wants, and whether an answer is of that kind. It reads only English."""

import re

from rushlight_rag.ground.numbers.measures import measure_of
from rushlight_rag.ground.support.claim import Claim
from rushlight_rag.ground.support.figures import Figure, find_figures
from rushlight_rag.index.words.dates import month_of
from rushlight_rag.index.words.stems import is_english

# "When does the alarm sound?" may be answered by any condition, so only the past is asked for.
_ASKS_A_TIME = re.compile(
    r"\bwhen (?:did|was|were)\b|(?:^|ed )when\W*$|\b(?:what|which) (?:year|date|month|century|decade)\b",
    re.IGNORECASE,
)
_ASKS_A_COUNT = re.compile(r"\bhow many\b", re.IGNORECASE)
_OF_TIME = re.compile(
    r"\b(?:after\w*|before|during|following|prior|since|until|upon|once|when\w*|while|as soon|under|ago|"
    r"\w*days?|tomorrow|\w*nights?|morning|evening|noon|dawn|weeks?|weekend|months?|years?|decades?|"
    r"centur\w+|spring|summer|autumn|fall|winter|christmas|easter|last|next|earl\w+|late\w*|recently|never|"
    r"times?|era|ages?|period|reign|dynasty|war|antiquity|start|beginning|end|at|on)\b",
    re.IGNORECASE,
)
_OF_AMOUNT = re.compile(
    r"\b(?:no|not|none|nothing|nobody|never|all|any|both|each|every|some|several|many|much|most|more|less|"
    r"few\w*|little|lots?|numerous|multiple|single|only|sole|pair|couple|half|twice|double|same|as|free|"
    r"dozens|hundreds|thousands|unlimited|indefinitely|forever|life\w*|until|depend\w*|var(?:y|ies))\b",
    re.IGNORECASE,
)
_COUNTED = re.compile(r" ([a-z]{3,}[^\Wsu]s)\b")  # A plural, and too long to be a unit's short form.
_OTHER_UNITS = re.compile(
    r"(?:decade|centurie|night|season|term|gallon|pint|quart|yard|stone|cent|degree|\w*(?:byte|litre|liter|gram))s"
)
_LISTS = re.compile(r"\band\b|[;\n]")


def lacking(answer: Claim) -> str | None:
    """What the question asks for, if the answer has nothing that could be it."""
    question, text = answer.asked.text, answer.text
    if not (is_english(question) and is_english(text)):
        return None
    figures = [figure for figure in find_figures(text) if not answer.asked.gave(figure)]
    if _ASKS_A_TIME.search(question):
        names_a_month = any(month_of(word) for word in re.findall(r"[A-Z][a-z]+", text))
        return None if figures or names_a_month or _adds(_OF_TIME, text, question) else "a time"
    if counted := _ASKS_A_COUNT.search(question):
        # "81 minutes" is no count of episodes. A list of them is as good as one.
        is_of_a_measure = measure_of(question, counted.end(), counted.end()) is not None
        counts = [f for f in figures if f.kind == "number" and (is_of_a_measure or f.measure in (None, "%"))]
        if is_of_a_measure and counts and all(_counts_things(each, answer) for each in counts):
            return f"a number of {question[counted.end() :].split()[0].rstrip('?.,')}"
        return None if counts or _adds(_OF_AMOUNT, text, question) or _LISTS.search(text) else "a number"
    return None


def _counts_things(figure: Figure, answer: Claim) -> bool:
    """As "four slots" does, which is no number of litres. What follows it may yet name the unit."""
    counted = _COUNTED.match(answer.text, figure.end)
    if figure.measure or not counted or _OTHER_UNITS.fullmatch(counted[1]):
        return False
    return not answer.asked.terms.intersection(answer.keywords(answer.text[figure.end :]))


def _adds(words: re.Pattern[str], answer: str, question: str) -> bool:
    return not set(words.findall(answer.lower())) <= set(words.findall(question.lower()))
