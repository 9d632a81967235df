"""A name with no capital is known by standing where the passage has its own. An ordinary word is not one."""

import pytest

from rushlight_rag import Passage
from rushlight_rag.ground.match.absent import is_absent
from rushlight_rag.ground.match.reading import Reading
from rushlight_rag.ground.match.unmarked import unmarked_names

PUMP = "青龙水泵的保修期是两年。水泵在北京制造。"
BANK = "さくら銀行の振込手数料は220円です。"
KOREAN = "청룡 펌프의 보증 기간은 2년입니다."
BOILER = "The Vesta boiler has a warranty of five years."


def absent(text, question):
    reading = Reading(question, [Passage(text)])
    return [name.text for name in unmarked_names(reading, lambda word: False) if is_absent(name, reading)]


@pytest.mark.parametrize(
    ("text", "question", "name"),
    [
        (PUMP, "白虎水泵的保修期多久？", "白虎"),
        (PUMP, "请问白虎水泵保修期多久？", "白虎"),
        (PUMP, "格兰富水泵在哪里制造？", "格兰富"),
        (BANK, "もみじ銀行の振込手数料はいくらですか？", "もみじ"),
        (BANK, "三井銀行の振込手数料は？", "三井"),
        (KOREAN, "백호 펌프의 보증 기간은 얼마입니까?", "백호"),
        (BOILER, "how long is the warranty on the bosch boiler?", "bosch"),
        (BOILER, "how long is the warranty on the sony boiler?", "sony"),
    ],
)
def test_another_name_before_the_same_noun_is_absent(text, question, name):
    assert absent(text, question) == [name]


@pytest.mark.parametrize(
    ("text", "question"),
    [
        (PUMP, "青龙水泵的保修期多久？"),
        (PUMP, "目前水泵的保修期多久？"),
        (PUMP, "新款水泵的保修期多久？"),
        (PUMP, "这台水泵的保修期多久？"),
        (f"{PUMP}白虎也是两年。", "白虎水泵的保修期多久？"),
        ("员工宿舍的门禁时间是十一点。", "雇员宿舍的门禁时间是几点？"),
        (BANK, "うちの銀行の振込手数料はいくらですか？"),
        (BANK, "ネット銀行の振込手数料はいくらですか？"),
        (BANK, "さくら銀行の送金手数料はいくらですか？"),
        ("한빛 은행의 송금 수수료는 500원입니다.", "한빛 은행의 이체 수수료는?"),
        (KOREAN, "현재 펌프의 보증 기간은 얼마입니까?"),
        (KOREAN, "가정용 펌프의 보증 기간은 얼마입니까?"),
        ("직원 식당의 운영 시간은 11시부터입니다.", "구내 식당의 운영 시간은?"),
        (BOILER, "how long is the warranty on the gas boiler?"),
        (BOILER, "how long is the warranty on the german boiler?"),
    ],
)
def test_a_synonym_or_a_modifier_is_no_name(text, question):
    assert absent(text, question) == []
