"""Reads the last message: small talk, a question, a follow-up, a yes to an offer, or a request to rework."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rushlight_rag.ground.conversation import Conversation
from rushlight_rag.ground.question import Question, searched_part
from rushlight_rag.ground.reach import Reach
from rushlight_rag.ground.talk.again import asked_again
from rushlight_rag.ground.talk.exchanges import (
    earlier_exchanges,
    gist,
    is_no,
    is_yes,
    may_be_yes,
    needs_search,
    offer_in,
    what_is_offered,
)
from rushlight_rag.ground.talk.meaning import purpose_of
from rushlight_rag.ground.talk.message import Message
from rushlight_rag.ground.talk.subject import Exchange
from rushlight_rag.ground.talk.weigh import Scales
from rushlight_rag.index.words.stems import language_of

_MOST_WORDS_OF_A_REWORK = 5


def understand(
    conversation: Conversation,
    reach: Reach,
    is_searched: Callable[[str], bool],
    build_query: Callable[[Sequence[str]], str] | None,
    no_match_answer: str,
) -> Question:
    """A `build_query` takes the place of all that is made of the earlier messages."""
    if not conversation:
        return Question("", "conversation")
    text, earlier = conversation[-1].text, [] if build_query else earlier_exchanges(conversation)
    says_ok = bool(earlier and offer_in(earlier[-1][1])) and is_yes(text) and not needs_search(text)
    if not (is_searched(text) or says_ok):
        return Question(text, "conversation")
    asked = [said.text for said in conversation if said.role == "user"]
    query = build_query(asked) if build_query else searched_part(text)
    alone = Question(text, "passages", query)
    return _in_context(alone, earlier, reach, no_match_answer) or alone if earlier else alone


def _in_context(
    alone: Question, earlier: Sequence[tuple[str, str]], reach: Reach, no_match_answer: str
) -> Question | None:
    text, asked, last_answer = alone.text, alone.query, earlier[-1][1]
    language = language_of(asked) or language_of(" ".join([asked, *(each for each, _ in earlier[::-1])]))
    message, offer = Message(asked, language), offer_in(last_answer, is_taken_up=is_yes(asked))
    rework = replace(alone, scope="last answer", last_answer=last_answer) if last_answer else None
    if rework and _asks_to_rework(message) and not message.telling:
        return rework
    scales = Scales(_exchanges(earlier, language, no_match_answer), reach)
    weighed = scales.weigh(message)
    if weighed and scales.has_words_of(message):
        is_bare = weighed.text == asked and weighed.query != asked
        again = asked_again(asked, [each for each, _ in earlier]) if is_bare else ""
        return replace(weighed, text=f"{text} {again}" if again else text + weighed.text[len(asked) :])

    # It leads to no document by its own words, so it may be about the talk itself.
    is_short = len(message.telling) <= _MOST_WORDS_OF_A_REWORK
    is_in_doubt = is_short and message.telling and not (message.asks and weighed)
    purpose = purpose_of(asked, reach.shelf) if is_in_doubt else None
    if purpose == "thanks" or (offer and (purpose == "no" or is_no(message))):
        return Question(text, "conversation")
    if rework and is_short and (purpose == "rework" or _asks_to_rework(message)):
        return rework
    if offer and may_be_yes(message):
        offered = Message(offer, language)
        if taken_up := scales.weigh(offered) or scales.as_a_follow_up(offered):
            is_placed = taken_up.is_placed or scales.has_a_word_of(offered)
            # A small model that is shown the yes says it back.
            wanted = f"{what_is_offered(offer)} {text if message.telling and not is_yes(asked) else ''}"
            return replace(taken_up, text=wanted.strip(), is_placed=is_placed)
    # An order is most likely about the answer, in words unknown here.
    if rework and is_short and message.is_an_order and (guess := scales.as_a_follow_up(message)):
        return replace(guess, text=text, last_answer=last_answer)
    return weighed and replace(weighed, text=text)


def _exchanges(
    earlier: Sequence[tuple[str, str]], language: str | None, no_match_answer: str
) -> list[Exchange]:
    exchanges, offer = [], ""
    for asked, answer in earlier:
        question = Message(asked, language)
        may_take_it_up = offer and may_be_yes(question) and not (is_no(question) or _asks_to_rework(question))
        offered = Message(offer, language) if may_take_it_up else None
        is_declined = bool(no_match_answer) and answer.startswith(no_match_answer)
        told = Message("" if is_declined else gist(answer), language)
        exchanges.append(Exchange(question, told, offered, is_declined))
        offer = offer_in(answer)
    return exchanges


def _asks_to_rework(message: Message) -> bool:
    """How to translate a page is a question, and how to put that in French is not."""
    if message.is_a_question and message.has_a_pronoun and not (message.reworks or message.addresses):
        return False  # "Was it in French?"
    if message.asks and message.is_a_question:
        return message.points_back and not message.telling and (message.reworks or message.names_a_form)
    return message.reworks or (message.names_a_form and (message.points_back or not message.telling))
