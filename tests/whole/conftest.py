import io
from dataclasses import dataclass

import pytest

from rushlight_rag import Grounder
from rushlight_rag.index.filters import parse_filter
from rushlight_rag.library import Library, Options, StoreDraft
from tests.support.embedder import WordEmbedder
from tests.support.library import open_library
from tests.support.provisioning import wait_until


@dataclass
class Asker:
    library: Library
    store: str

    def grounder(self, where=None, **options):
        shelf = self.library.shelf([self.store], filter=where and parse_filter(where))
        return Grounder(shelf.search, shelf=shelf, **options)

    def prepare(self, *questions, must_call_model=False, **options):
        return self.grounder(**options).prepare(messages(questions), must_call_model=must_call_model)

    def answer(self, *questions, reply="The model spoke.", **options):
        return self.grounder(**options).answer(messages(questions), lambda _: reply)

    def __call__(self, *questions, **options):
        """What code answers. None if the model would be asked."""
        return self.prepare(*questions, **options).fixed_answer


def messages(questions):
    turns = [[{"role": "user", "content": q}, {"role": "assistant", "content": "Noted."}] for q in questions]
    return [message for turn in turns for message in turn][:-1]


@pytest.fixture(scope="package")
def asker(tmp_path_factory):
    """Takes each file's content by its name, alone or with its attributes."""

    def make(files, **options):
        added = {}
        for name, given in files.items():
            content, attributes = given if isinstance(given, tuple) else (given, {})
            content = io.BytesIO(content.encode() if isinstance(content, str) else content)
            added[library.upload(name, "assistants", content).id] = Options(attributes, **options)
        store = library.create_store(StoreDraft(), added).id
        wait_until(lambda: not library.files_pending([store]))
        return Asker(library, store)

    with open_library(tmp_path_factory.mktemp("whole"), WordEmbedder()) as library:
        yield make
