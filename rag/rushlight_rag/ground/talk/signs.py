"""Words that are about the talk rather than about any document.

What a search finds decides first. These settle only a message that finds nothing of its own, and where a
language is missing here, its punctuation and its length do.
"""

import re

from rushlight_rag.index.words.tokens import UNSPACED


def _any_of(*words: str) -> re.Pattern[str]:
    """Each is a pattern for a whole word. A star stands for any ending."""
    listed = [word.replace("*", r"\w*").replace("_", " ") for text in words for word in text.split()]
    unspaced = [word for word in listed if re.match(f"[{UNSPACED}]", word)]
    spaced = "|".join(sorted(set(listed) - set(unspaced), key=lambda word: (-len(word), word)))
    return re.compile(
        rf"\b(?:{spaced})(?!\w)|{'|'.join(sorted(unspaced, key=len, reverse=True))}", re.IGNORECASE
    )


PLEASANTRY = _any_of(
    "hi hello hey howdy good_(?:morning|afternoon|evening|night|day) how_are_you how_is_it_going thanks? thx",
    "many cheers so_much very_much a_lot you there again doing today ok okay great cool nice perfect got_it",
    "that_helps bye goodbye see_you who_are_you what_can_you_do",
    "hallo guten_(?:morgen|tag|abend) danke vielen_dank schön tschüss hola gracias muchas",
    "adiós bonjour salut",
    "merci beaucoup ciao grazie olá obrigad[oa] bedankt hej tack kiitos cześć dziękuję merhaba teşekkürler",
    "привет здравствуйте спасибо большое дякую ευχαριστώ مرحبا شكرا שלום תודה नमस्ते धन्यवाद",
    "你好 您好 谢谢 再见 こんにちは ありがとう(?:ございます)? 안녕하세요 감사합니다",
)
YES = _any_of(
    "yes yeah yep sure ok okay please go_ahead do_(?:it|that|so) of_course why_not absolutely definitely",
    "ja gerne? bitte klar oui volontiers s['’]il_[tv]*_pla[iî]t sí si claro vale por_favor sim certo grazie",
    "per_favore graag tak proszę evet lütfen да конечно давай* пожалуйста так ναι نعم כן हाँ",
    "好的? 是的 可以 请 はい お願い 네 예",
)
NO = _any_of(
    "no nope not_now nein non não nee nej nie hayır нет ні όχι لا לא नहीं", "不用了? 不要 不了 いいえ 아니요"
)
ASKS = _any_of(
    "who whom whose what which when where why how(?:_(?:much|many|long|often|far|old))?",
    "tell explain describe",
    "define about wer wen wem was welche* wann wo warum wieso wie(?:_(?:viele?|lange|hoch|oft))? erklär*",
    "erzähl* über qui quoi quel* quand où pourquoi comment combien explique* parle* qu[ée] quién cuál cuándo",
    "dónde cómo cuánt* explica* háblame sobre quem qual quando onde como quant* chi cosa dove perché spiega*",
    "wat waar hoe* waarom кто что како* кака* когда где почему зачем как сколько расскажи* объясни*",
    "什么 谁 哪里? 怎么样? 为什么 多少 多[长久重大] 几 吗 介绍 关于 何 誰 どこ いつ なぜ いくら について",
)
WHICH = _any_of("which welche* quel* cuál qual* welke któr* какой какая какое который 哪 どの")
YOU = _any_of(
    "you du ihr (?-i:Sie) tu vous puedes podrías pode puoi potresti je ты вы можешь можете 你 您 能"
)
POINTS_BACK = _any_of(
    "(?-i:[Ii]ts?) they them their s?he him his her that these those the_same",
    r"this(?!_(?:year|month|week(?:end)?|morning|afternoon|evening)\b)",
    "ihn ihm ihre[mnrs]?",
    r"seine[mnrs]? diese[mnrs]? dort da(?:von|für|mit|zu) (?:es|er|sie|das)(?=\W{0,3}$) ça cela celui celle",
    "(?<=-)(?:il|elle)s? eso esto ello él ella isso isto ele ela questo quello он она оно",
    "они его её ее их ему",
    "это(?!_так) этот эта эти там 它 他 她 这个? 那个? それ その これ この 그것 그거",
)
GOES_ON = re.compile(
    r"\W*(?:(?:and|but|also|so|(?:what|how) about|und|aber|et|mais|y|pero|e|ma|а|и|но)\b|那|还有|では)",
    re.IGNORECASE,
)
OFFERS_TO_TELL = re.compile(
    r"^[\w ,'’]{0,50}?\b(?:(?:tell|show) you|know|explain|look up|find out|check|say|hear) "
    r"(?=(?:who|what|which|when|where|why|how)\b)",
    re.IGNORECASE,
)
REWORKS = _any_of(
    "translat* rephrase reword rewrite reformat shorten shorter simplif* simpler simply repeat concise*",
    "your_(?:last_)?(?:answer|reply|response) übersetz* kürze* einfacher umformul* wiederhol* antwort tradu*",
    "reformul* raccourci* plus_(?:court|simple)* réponse respuesta resposta risposta más_(?:corto|breve)",
    "repite vertaal korter antwoord przetłumacz krócej odpowied* översätt kortare çevir* kısa* переве[дс]*",
    "переклад* короче сократи* проще перефразируй* повтори* ответ* μετάφρασ* ترجم* תרגם अनुवाद",
    "翻译 翻譯 简短 简单 改写 重复 回答 答案 翻訳 訳して 短く 簡単に 번역 짧게",
)
# What an answer may be turned into. A question may ask about these as well.
FORMS = _any_of(
    "english french german spanish italian portuguese dutch polish russian chinese japanese korean arabic",
    "hindi turkish json markdown table list bullets? points sentences? words? lines?",
    "brief* plain formal* again",
    "englisch* französisch* deutsch* tabelle satz anglais français allemand inglés español francés",
    "английск* французск* немецк* русск* 英[文语語] 法[文语] 中文 日本語",
)
QUESTION_MARK = re.compile(r"[?？؟¿\u037e]|(?<=[α-ωά-ώ]);|[かの]。?$")
