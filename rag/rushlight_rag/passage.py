"""The unit that search returns and grounding consumes."""

from dataclasses import dataclass, field

from rushlight_rag.index.filters import Attributes
from rushlight_rag.layout import Layout


@dataclass(frozen=True)
class Passage:
    """A piece of a document. A retriever of your own need only fill in `text`."""

    text: str
    title: str = ""
    url: str = ""
    file_id: str = ""
    heading: str = ""
    page: int | None = None
    position: int = 0
    attributes: Attributes = field(default_factory=dict)
    score: float = 1.0
    """From 0 to 1; the order of the results."""
    similarity: float | None = None
    """The cosine with the query. Without it, the passage is taken to match."""
    path: str = ""
    """Where the file lies below its folder, with forward slashes. Empty for any other file."""
    layout: Layout | None = None
    """None where it is not known."""
    min_similarity: float = 0.35
    """The least `similarity` that means anything, which depends on the embedder that measured it."""
    similarity_range: float = 0.6
    """By how much that embedder puts the right passage nearer than an unrelated one."""


def file_of(passage: Passage) -> str:
    """What tells its file from others. A retriever of the user's own may give no ids."""
    return passage.file_id or passage.path or passage.title or passage.text
