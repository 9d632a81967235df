"""Where in a Qdrant payload the fields of a passage are."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rushlight_rag.errors import IncompatibleStoreError
from rushlight_rag.passage import Passage

# Named so that no other program's payload has them.
PATH_FIELD = "rushlight_path"
LAYOUT_FIELD = "rushlight_layout"


@dataclass(frozen=True)
class PayloadMapping:
    """Dotted paths into a payload. Only `text` must exist. The defaults fit our own collections."""

    text: str = "text"
    title: str = "title"
    url: str = "url"
    file_id: str = "file_id"
    page: str = "page"
    attributes: str = "attributes"
    """The object whose fields filters test. Empty means the whole payload."""
    vector: str | None = None
    """The dense vector's name, if the collection has several."""

    def read(self, point_id: str, payload: Mapping[str, Any]) -> Passage:
        text, page, position = _at(payload, self.text), _at(payload, self.page), payload.get("position")
        if not isinstance(text, str):
            raise IncompatibleStoreError(
                f"A point has no text at '{self.text}'. Map 'text' to one of: {', '.join(payload)}."
            )
        file_id = _at(payload, self.file_id)
        fields = _at(payload, self.attributes)
        return Passage(
            text,
            title=str(_at(payload, self.title) or ""),
            url=str(_at(payload, self.url) or ""),
            file_id=point_id if file_id is None else str(file_id),
            heading=str(payload.get("heading") or ""),
            page=page if isinstance(page, int) else None,
            position=position if isinstance(position, int) else 0,
            attributes={
                key: value
                for key, value in (fields.items() if isinstance(fields, Mapping) else ())
                if isinstance(value, str | int | float) and value is not text
            },
            path=payload.get(PATH_FIELD, ""),
        )


def _at(payload: object, path: str) -> object:
    for key in filter(None, path.split(".")):
        payload = payload.get(key) if isinstance(payload, Mapping) else None
    return payload
