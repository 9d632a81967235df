"""How much of one text's wording another holds, with rare words counting for more."""

from collections import Counter
from collections.abc import Callable, Iterable, Set

from rushlight_rag.index.terms import rarity

Keywords = Callable[[str], Iterable[str]]


class Overlap:
    """Rarity is judged among the texts at hand, so that no store has to supply statistics."""

    def __init__(self, texts: Iterable[Set[str]]) -> None:
        known = list(texts)
        self._total = len(known)
        self._holding = Counter(term for text in known for term in text)

    def weight(self, terms: Iterable[str]) -> float:
        # Sorted, because a sum of floats depends on its order, and a set's order on the process.
        return sum(rarity(max(self._holding[term], 1), max(self._total, 1)) for term in sorted(terms))

    def share(self, wanted: Set[str], text: Set[str]) -> float:
        return self.weight(wanted & text) / self.weight(wanted) if wanted else 0.0
