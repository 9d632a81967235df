"""Whether the best passages match the question, or are only the best there are."""

import math
from functools import cached_property

from rushlight_rag.ground.match.absent import is_absent
from rushlight_rag.ground.match.reading import Reading
from rushlight_rag.ground.match.spelling import Spelling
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
_LOG_ODDS_WORTH_JUDGING = -1
# A second regression, on the first one's odds and the best line's logit, solved for that logit.
_LEAST_LOGIT, _LOGITS_PER_LOG_ODDS, _LOGITS_IF_PLACED, _LOGITS_WITH_A_NAME = -2, -1.25, -4.8, 2.1
_LOGITS_PER_HOP_SHARE = 10.7


class Match:
    def __init__(
        self, reading: Reading, named: list[Subject], reach: Reach, spelling: Spelling, *, follows_up: bool
    ) -> None:
        """`named` are the question's names and codes."""
        self._reading, self._named, self._reach, self._follows_up = reading, named, reach, follows_up
        self._spelling = spelling
        self._leads = list(map(_lead, reading.passages[:_CROWD]))
        self._is_crowded = len(self._leads) == _CROWD and (min(self._leads) >= _CROWDED_LEAD or bool(named))

    def holds(self, *, lines_are_judged: bool) -> bool:
        """If `least_logit` is to be asked of its lines, a near miss passes for now."""
        reading, reach, passages, lead = self._reading, self._reach, self._reading.passages, max(self._leads)
        if self._needs_no_weighing:
            return True
        if (least := reach.min_similarity) is not None:
            return self._share >= _KEYWORD_SHARE or any((p.similarity or 0) >= least for p in passages)
        is_weighed = len(reading.words) in _WORDS_WEIGHED and reach.shelf and reading.is_in_english
        if self._is_crowded and is_weighed and not self._follows_up:  # Its query is several messages.
            is_match = self._log_odds >= (_LOG_ODDS_WORTH_JUDGING if lines_are_judged else 0)
        else:
            is_sure = reach.shelf is not None and passages[0].score >= _SURE_SCORE
            # Where the embedder reads the question and finds nothing near, half of its words are too few.
            least_share = _KEYWORD_SHARE_AGAINST_MEANING if is_weighed else _KEYWORD_SHARE
            is_match = max(map(_lead, passages)) >= 0 or self._share >= least_share or is_sure
        if is_match or not (reach.rerank and reading.is_in_english) or lead < _LEAD_WORTH_JUDGING:
            return is_match
        is_a_paraphrase = not self._named and (lead >= 0 or not self._is_crowded)
        rerank = self._spelling.given_to(reach.rerank)
        logit = rerank(reading.question, f"{passages[0].heading}\n{passages[0].text}")
        return logit >= (_MAY_ANSWER if is_a_paraphrase else _ANSWERS)

    def least_logit(self, *, is_placed: bool) -> float:
        """What the cross-encoder must give some line: the less sure the search was, the more.

        Nothing is asked of a passage that stands out by its meaning, since it may be a paraphrase.
        """
        reading, reach = self._reading, self._reach
        if not reach.rerank or reach.min_similarity is not None or self._needs_no_weighing:
            return -math.inf
        stands_out = max(self._leads) >= 0 and not self._is_crowded and (is_placed or not self._follows_up)
        is_weighed = 0 < len(reading.words) < _WORDS_WEIGHED.stop and reach.shelf and reading.is_in_english
        if stands_out or not is_weighed:
            return -math.inf
        return (
            _LEAST_LOGIT
            + _LOGITS_PER_LOG_ODDS * self._log_odds
            + _LOGITS_IF_PLACED * is_placed
            + _LOGITS_WITH_A_NAME * bool(self._named)
        )

    @cached_property
    def _needs_no_weighing(self) -> bool:
        """One code, such as a part number, is enough. A retriever with no cosines is taken at its word."""
        has_code = any(subject.is_code and not is_absent(subject, self._reading) for subject in self._named)
        return has_code or any(passage.similarity is None for passage in self._reading.passages)

    @cached_property
    def _share(self) -> float:
        reading, keywords = self._reading, self._reach.keywords
        if keywords is terms:
            return reading.best_share()
        texts = [set(keywords(text)) for text in reading.texts]
        wanted, overlap = set(keywords(reading.question)), Overlap(texts)
        return max(overlap.share(wanted, text) for text in texts)

    @cached_property
    def _log_odds(self) -> float:
        reading = self._reading
        return (
            _BIAS
            + _PER_LEAD * max(self._leads)
            + _PER_SCORE * reading.passages[0].score
            + _PER_SHARE * self._share
            + _FOR_A_TITLE * bool(named_files(reading.question, reading.passages).files)
            + _PER_LOG_OF_WORDS * math.log(min(len(reading.words), _MOST_WORDS_COUNTED))
        )


def clears(least_logit: float, best_logit: float, hop_share: float) -> bool:
    """No one line fits a question of two hops, so a second passage that has the rest of it counts too."""
    return best_logit + _LOGITS_PER_HOP_SHARE * hop_share >= least_logit


def _lead(passage: Passage) -> float:
    """Over the embedder's threshold, as a share of the way from an unrelated passage to the right one."""
    return ((passage.similarity or 0) - passage.min_similarity) / passage.similarity_range
