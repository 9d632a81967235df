"""What the cross-encoder is asked, when the question and the passages spell a thing differently."""

import pytest

from rushlight_rag import Grounder, Passage
from rushlight_rag.ground.match.reading import Reading
from rushlight_rag.ground.match.spelling import Spelling
from tests.rag.asking import user


def as_asked(question, text):
    asked = []
    spelling = Spelling(Reading(question, [Passage(text)]), is_rare=lambda word: word != "horse")
    spelling.given_to(lambda query, text: asked.append(query))(question, text)
    return asked[0]


@pytest.mark.parametrize(
    ("question", "text", "expected"),
    [
        ("how long is the warrenty", "The warranty is short.", "how long is the warranty"),
        ("is the tostaer red", "The toaster is red.", "is the toaster red"),
        ("is the taosetr red", "The toaster is red.", None),
        ("Where is the dishw?", "The dishwasher is here.", "Where is the dishwasher?"),
        ("Is the Kestrle red?", "The Kestrel is red.", "Is the Kestrel red?"),
        ("Is the horse red?", "The house is red.", None),
        ("Is it in Paris?", "It is in parts.", None),
        ("Is the wifi free?", "Wi-Fi is free.", "Is the Wi-Fi free?"),
        ("Who lives at rua nova?", "Ada lives at RuaNova.", "Who lives at RuaNova?"),
        ("Is it a long way?", "Walk along the way.", None),
        ("Who came on 9.4.2031?", "Ada came on April 9, 2031.", "Who came on April 9, 2031?"),
        ("Who came on 9 April 2031?", "Ada came on April 9, 2031.", None),
        ("Who came on 10 April 2031?", "Ada came on 2031-04-09.", None),
    ],
)
def test_the_question_takes_the_spelling_of_the_passage(question, text, expected):
    assert as_asked(question, text) == (expected or question)


@pytest.mark.parametrize("date", ["4 April 2031", "4th April 2031", "April 4, 2031", "4.4.2031", "4 April"])
def test_a_date_is_asked_as_the_name_of_the_file_has_it(date):
    read = set()
    minutes = Passage("The board met in Bristol.", "minutes-2031-04-04.txt")
    grounder = Grounder(lambda query, limit: [minutes], rerank=lambda *pair: read.add(pair) or 0.0)
    grounder.prepare([user(f"What happened on {date}?")])
    assert read == {("What happened on 2031-04-04?", "minutes 2031-04-04\nThe board met in Bristol.")}
