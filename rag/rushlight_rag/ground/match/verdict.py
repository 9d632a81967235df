"""Whether the best passages match the question, or are only the best there are."""

import math

from rushlight_rag.ground.match.absent import is_absent
from rushlight_rag.ground.match.reading import Reading
from rushlight_rag.ground.match.subjects import Subject
from rushlight_rag.ground.overlap import Overlap
from rushlight_rag.ground.reach import Reach
from rushlight_rag.index.names import named_files
from rushlight_rag.index.terms import terms
from rushlight_rag.passage import Passage

_KEYWORD_SHARE = 0.45
_KEYWORD_SHARE_AGAINST_MEANING = 0.7
_SURE_SCORE = 0.7
# Among many passages some are near by chance. So a store is crowded if the fifth is nearly near enough.
_CROWD = 5
_CROWDED_LEAD = -0.27
_WORDS_WEIGHED = range(4, 25)  # Fewer tell too little by being absent, and more are a pasted text.
_MOST_WORDS_COUNTED = 16
# A logistic regression on questions asked with and without the files that answer them.
_BIAS, _PER_LEAD, _PER_SCORE, _PER_SHARE, _FOR_A_TITLE, _PER_LOG_OF_WORDS = -2.9, 2.8, 5.7, 3.0, 1.35, -1.75
# The cross-encoder's logits. A paraphrase that shares no word with its answer gets a low one.
_ANSWERS, _MAY_ANSWER = -2.0, -7.0
_LEAD_WORTH_JUDGING = -0.17
_LOGIT_AT_EVEN_ODDS, _LOGITS_PER_LOG_ODDS = -1, -2


def matches(reading: Reading, named: list[Subject], reach: Reach, *, follows_up: bool) -> bool:
    """`named` are the question's names and codes."""
    passages = reading.passages
    if _needs_no_weighing(reading, named):
        return True
    share = _share(reading, reach)
    if reach.min_similarity is not None:
        return share >= _KEYWORD_SHARE or any((p.similarity or 0) >= reach.min_similarity for p in passages)
    leads = list(map(_lead, passages[:_CROWD]))
    is_crowded = _is_crowded(leads, named)
    is_weighed = len(reading.words) in _WORDS_WEIGHED and reach.shelf and reading.is_in_english
    if is_crowded and is_weighed and not follows_up:  # Its query is several messages.
        is_match = _log_odds(reading, max(leads), share) >= 0
    else:
        is_sure = reach.shelf is not None and passages[0].score >= _SURE_SCORE
        # Where the embedder reads the question and finds nothing near, half of its words are too few.
        least_share = _KEYWORD_SHARE_AGAINST_MEANING if is_weighed else _KEYWORD_SHARE
        is_match = max(map(_lead, passages)) >= 0 or share >= least_share or is_sure
    if is_match or not (reach.rerank and reading.is_in_english) or max(leads) < _LEAD_WORTH_JUDGING:
        return is_match
    is_a_paraphrase = not named and (max(leads) >= 0 or not is_crowded)
    logit = reach.rerank(reading.question, f"{passages[0].heading}\n{passages[0].text}")
    return logit >= (_MAY_ANSWER if is_a_paraphrase else _ANSWERS)


def least_logit(reading: Reading, named: list[Subject], reach: Reach) -> float:
    """What the cross-encoder must give some line of a match: the less sure the search was, the more.

    Nothing is asked of a passage that stands out by its meaning, since it may be a paraphrase.
    """
    if not reach.rerank or reach.min_similarity is not None or _needs_no_weighing(reading, named):
        return -math.inf
    leads = list(map(_lead, reading.passages[:_CROWD]))
    stands_out = max(leads) >= 0 and not _is_crowded(leads, named)
    is_weighed = 0 < len(reading.words) < _WORDS_WEIGHED.stop and reach.shelf and reading.is_in_english
    if stands_out or not is_weighed:
        return -math.inf
    log_odds = _log_odds(reading, max(leads), _share(reading, reach))
    return _LOGIT_AT_EVEN_ODDS + _LOGITS_PER_LOG_ODDS * log_odds


def _needs_no_weighing(reading: Reading, named: list[Subject]) -> bool:
    """One code, such as a part number, is enough. A retriever that gives no cosines is taken at its word."""
    has_code = any(subject.is_code and not is_absent(subject, reading) for subject in named)
    return has_code or any(passage.similarity is None for passage in reading.passages)


def _is_crowded(leads: list[float], named: list[Subject]) -> bool:
    return len(leads) == _CROWD and (min(leads) >= _CROWDED_LEAD or bool(named))


def _lead(passage: Passage) -> float:
    """Over the embedder's threshold, as a share of the way from an unrelated passage to the right one."""
    return ((passage.similarity or 0) - passage.min_similarity) / passage.similarity_range


def _share(reading: Reading, reach: Reach) -> float:
    if reach.keywords is terms:
        return reading.best_share()
    texts = [set(reach.keywords(text)) for text in reading.texts]
    wanted, overlap = set(reach.keywords(reading.question)), Overlap(texts)
    return max(overlap.share(wanted, text) for text in texts)


def _log_odds(reading: Reading, lead: float, share: float) -> float:
    has_title = bool(named_files(reading.question, reading.passages).files)
    return (
        _BIAS
        + _PER_LEAD * lead
        + _PER_SCORE * reading.passages[0].score
        + _PER_SHARE * share
        + _FOR_A_TITLE * has_title
        + _PER_LOG_OF_WORDS * math.log(min(len(reading.words), _MOST_WORDS_COUNTED))
    )
