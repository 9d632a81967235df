"""A conversation as questions and their answers, and the offers that answers end with."""

from rushlight_rag.ground.answer.statements import MARKER
from rushlight_rag.ground.conversation import Conversation
from rushlight_rag.ground.question import searched_part
from rushlight_rag.ground.talk import signs
from rushlight_rag.ground.talk.message import Message
from rushlight_rag.sentences import split_sentences

_ANSWER_CHARACTERS = 400
_MOST_WORDS_OF_A_YES = 3
_LONGEST_WORD_OF_A_YES = 10


def needs_search(message: str) -> bool:
    """False for a message that is only a greeting, thanks or the like."""
    return any(map(str.isalnum, signs.PLEASANTRY.sub("", searched_part(message))))


def earlier_exchanges(conversation: Conversation) -> list[tuple[str, str]]:
    """Without small talk. An offer that was taken up stands for the question."""
    exchanges: list[tuple[str, str]] = []
    for said in conversation[:-1]:
        asked, answer = exchanges[-1] if exchanges else ("", "")
        if said.role == "user":
            text = searched_part(said.text)
            taken_up = offer_in(answer, is_taken_up=True) if is_yes(text) else ""
            exchanges.append((taken_up or text, ""))
        else:
            exchanges[-1:] = [(asked, f"{answer}\n{said.text}".strip())]
    # "Hello! How can I help?" offers nothing that a later message could take up.
    return [
        each
        for at, each in enumerate(exchanges, 1)
        if needs_search(each[0]) or (at == len(exchanges) and not each[0])
    ]


def offer_in(answer: str, *, is_taken_up: bool = False) -> str:
    """The question that it ends with. A yes shows that a closing remark was an offer too."""
    end = answer[-_ANSWER_CHARACTERS:]
    *others, last = [end[start:stop] for start, stop in split_sentences(end)] or [""]
    return last if signs.QUESTION_MARK.search(last) or (is_taken_up and others) else ""


def what_is_offered(offer: str) -> str:
    """Without an English "Shall I tell you", which a model may answer with a yes."""
    return signs.OFFERS_TO_TELL.sub("", offer)


def gist(answer: str) -> str:
    """Without its offer, which says where the talk might go and not where it is."""
    return MARKER.sub("", answer.removesuffix(offer_in(answer))[:_ANSWER_CHARACTERS]).strip()


def is_yes(message: str) -> bool:
    text = searched_part(message).strip()
    return signs.YES.match(text) is not None and not needs_search(signs.YES.sub("", text))


def is_no(message: Message) -> bool:
    return signs.NO.match(message.text.strip()) is not None and not (message.is_a_question or message.asks)


def may_be_yes(message: Message) -> bool:
    """In any language: a few short words that ask nothing."""
    if signs.YES.match(message.text.strip()) and not message.telling:
        return True
    is_short = all(len(word.text) <= _LONGEST_WORD_OF_A_YES for word in message.words)
    return (
        is_short
        and len(message.words) <= _MOST_WORDS_OF_A_YES
        and not (message.is_a_question or message.asks)
    )
