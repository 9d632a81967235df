"""Fill in the card of an embedder that is no preset, from a few texts written for the purpose."""

import numpy as np

from rushlight_rag.encode.card import Cosines
from rushlight_rag.encode.embedder import Embedder

_PAIRS = (
    (
        "How much notice must a tenant give?",
        "Either side may end the lease in writing. The tenant gives thirty days' notice, and the landlord "
        "sixty. The deposit is returned once the keys are.",
    ),
    (
        "When did the railway reach the town?",
        "For centuries the town lived by fishing. A branch line opened in 1846, and within ten years there "
        "were three hotels and a pier.",
    ),
    (
        "Why is my bread flat?",
        "Yeast dies in hot water, and old yeast is weak. Dough that is left too long rises and then "
        "collapses in the oven. Weigh the flour.",
    ),
    (
        "Which port does the service listen on?",
        "The service reads its settings at start. It binds to 8080 unless told otherwise, and writes its "
        "log to standard error.",
    ),
    (
        "What lowers blood pressure?",
        "Patients were followed for two years. Those who ate less salt and walked daily had lower systolic "
        "readings than the control group.",
    ),
    (
        "Who scored the winning goal?",
        "The final was level after ninety minutes. In extra time the visitors' captain headed in a corner, "
        "and the cup went north.",
    ),
    (
        "How did revenue change last year?",
        "Sales rose by 12% to 48 million, mostly from subscriptions. Costs were flat, and the board "
        "proposes no dividend.",
    ),
    (
        "What do owls eat?",
        "Barn owls hunt at dusk over rough grass. They take voles and mice, which they swallow whole, and "
        "they nest in old buildings.",
    ),
)
# Where the presets' thresholds lie between their two typical cosines.
_THRESHOLD_SHARE = 0.58
# These pairs share few words, so on them the presets show only this much of their usual range.
_SHARE_OF_RANGE = 0.8
_LEAST_RANGE = 0.01

_ENGLISH = "The government wants to change the rules for schools, because many children have problems."
_TRANSLATIONS = (
    "Die Regierung will die Regeln für Schulen ändern, weil viele Kinder Schwierigkeiten haben.",
    "El gobierno quiere cambiar las normas de las escuelas, porque muchos niños tienen problemas.",
    "Правительство хочет изменить правила для школ, потому что у многих детей есть трудности.",
)


def measure_cosines(embedder: Embedder) -> Cosines:
    queries = np.array([embedder.embed_long(query, "query") for query, _ in _PAIRS])
    cosines = queries @ np.array([embedder.embed_long(passage, "passage") for _, passage in _PAIRS]).T
    unrelated = float(np.median(cosines[~np.eye(len(_PAIRS), dtype=bool)]))
    extent = max(float(np.median(cosines.diagonal())) - unrelated, _LEAST_RANGE) / _SHARE_OF_RANGE
    return Cosines(unrelated, unrelated + extent, unrelated + _THRESHOLD_SHARE * extent)


def guess_languages(embedder: Embedder) -> tuple[str, ...]:
    """English, if its vocabulary has whole words for that and must spell the others out; else unknown."""
    english = embedder.count_tokens(_ENGLISH)
    spelled_out = all(embedder.count_tokens(text) >= 1.5 * english for text in _TRANSLATIONS)
    return ("en",) if spelled_out else ()
