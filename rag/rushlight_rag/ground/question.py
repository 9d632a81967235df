"""What a conversation asks: whether it needs a search, and for what.

The cue words are English, German and Chinese. In other languages a message is searched as it stands, or with
the ones before it when it is very short.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from rushlight_rag.ground.conversation import Conversation
from rushlight_rag.index.terms import terms

_MOST_EARLIER_MESSAGES = 3
# Of a long message, such as a pasted page with a question above or below it, only the ends are searched.
_END_CHARACTERS = 800

_PLEASANTRY = re.compile(
    r"\b(?:hi|hello|hey|howdy|good (?:morning|afternoon|evening|night|day)|how are you|how is it going|"
    r"thanks?|thx|many|cheers|so much|very much|a lot|you|there|again|doing|today|ok|okay|great|cool|"
    r"nice|perfect|got it|that helps|bye|goodbye|see you|who are you|what can you do|"
    r"hallo|guten (?:morgen|tag|abend)|danke|vielen dank|schön|tschüss|"
    r"hola|gracias|bonjour|merci|ciao|grazie)\b|你好|您好|谢谢|再见|こんにちは|ありがとう",
    re.IGNORECASE,
)
_CONTINUATION = re.compile(
    r"\W*(?:(?:and|but|also|so|what about|how about|what else|tell me more|go on|und|aber)\b|那|还有)",
    re.IGNORECASE,
)
_BACK_REFERENCE = re.compile(
    r"\b(?:[Ii]ts?|[Tt]hey|them|[Tt]heir|[Ss]?[Hh]e|him|[Hh]is|[Hh]er|[Tt]his|[Tt]hat|[Tt]hese|[Tt]hose|"
    r"er|sie|ihn|ihm|ihre?[mnrs]?|seine[mnrs]?|diese[mnrs]?|dort|davon|dafür|damit)\b|[它他她]|这个|那个"
)
_NAME = re.compile(r"(?<=[\w,] )[\"'“]?[A-Z]\w|\d")
_WANTS_OVERVIEW = re.compile(
    r"\b(?:summar\w+|overview|outline|gist|tl;?dr|(?:main|key) (?:points?|ideas?|topics?|findings|takeaways)|"
    r"explain|describe|tell me (?:more|about)|list|steps|compare|zusammen\w*|überblick|erklär\w+|"
    r"beschreib\w+)\b|\babout\W*$|^\W*how (?:do|can|should) (?:i|we|you)\b|总结|概括|摘要|概述|列出|解释",
    re.IGNORECASE,
)
_THE_DOCUMENTS = re.compile(
    r"\b(?:documents?|docs?|files?|texts?|pdfs?|papers?|articles?|notes|contents?|everything|all|give|write|"
    r"short|brief(?:ly)?|quick|uploaded|attached|sentences?|one|two|three|few|fasse?|das|die|dokumente?)\b|"
    r"[请这份个]|一下|文档|文件|内容",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Question:
    text: str
    """The last user message."""
    scope: Literal["conversation", "passages", "collection", "last answer"]
    """Where its answer lies: in no document, in the passages that match, in the documents at large, or in the
    answer that it asks to have reworked."""
    query: str = ""
    """What to search for, which may take in earlier messages."""
    last_answer: str = ""
    """The answer that it may ask to have reworked."""


def understand(
    conversation: Conversation,
    needs_search: Callable[[str], bool],
    build_query: Callable[[Sequence[str]], str],
) -> Question:
    asked = [said.text for said in conversation if said.role == "user"]
    if not asked or not needs_search(asked[-1]):
        return Question(asked[-1] if asked else "", "conversation")
    query = build_query(asked)
    return Question(asked[-1], "collection" if is_about_all_documents(query) else "passages", query)


def needs_search(message: str) -> bool:
    """False for a message that is only a greeting, thanks or the like."""
    return any(character.isalnum() for character in _PLEASANTRY.sub("", searched_part(message)))


def build_query(user_messages: Sequence[str]) -> str:
    """The last message, after as many earlier ones as it takes to reach one that names its subject."""
    parts = [searched_part(user_messages[-1])]
    for earlier in reversed(user_messages[-1 - _MOST_EARLIER_MESSAGES : -1]):
        if not _has_lost_its_subject(parts[0]):
            break
        if needs_search(earlier):
            parts.insert(0, searched_part(earlier))
    return "\n".join(parts)


def searched_part(message: str) -> str:
    if len(message) <= 2 * _END_CHARACTERS:
        return message
    return f"{message[:_END_CHARACTERS]}\n{message[-_END_CHARACTERS:]}"


def wants_overview(question: str) -> bool:
    """Whether the answer is spread over a passage, so that no single sentence can hold it."""
    return _WANTS_OVERVIEW.search(question) is not None


def is_about_all_documents(question: str) -> bool:
    """A request such as "Summarise the document", which no passage resembles and any passage serves."""
    return wants_overview(question) and not terms(_THE_DOCUMENTS.sub(" ", _WANTS_OVERVIEW.sub(" ", question)))


def _has_lost_its_subject(message: str) -> bool:
    if _CONTINUATION.match(message):
        return True
    if reference := _BACK_REFERENCE.search(message):
        # In "When did Tesla sell his patents?", the subject came first.
        before = message[: reference.start()]
        return not _NAME.search(before) and len(terms(before)) <= 3
    return not _NAME.search(message) and len(terms(message)) <= 2
