"""Asks a question of one passage, with a scripted cross-encoder or none."""

from rushlight_rag import Grounder, Passage
from rushlight_rag.layout import Layout
from tests.rag.asking import user

MANUAL = (
    "The pump is made in Porto. Each pump is tested for an hour. Delivery takes a week. Colours vary. "
    "Gaskets ship in pairs. Noise stays low. It tips the scales at nine kilos. Spares are cheap. Dust it."
)

TEAMS = "Team | City | Cups\nBlues | St. Louis | 1\nFlyers | Philadelphia | 2\nLeafs | Toronto | 13"


def prepare(question, text, **options):
    passage = Passage(text, layout=Layout(tables=((0, len(text)),)) if " | " in text else None)
    return Grounder(lambda query, limit: [passage], **options).prepare([user(question)])


def keys(prepared):
    return [key for source in prepared.sources for key in source.keys]


def judge_for(words, read):
    def rerank(query, text):
        read.append(text)
        return 8.0 if words in text else -8.0

    return rerank
