import pytest

from rushlight_rag.read.dispatch import read_document


@pytest.fixture
def document(tmp_path):
    def document(name, content, limit=2**24):
        (tmp_path / "upload").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_document(tmp_path / "upload", name, limit)

    return document


@pytest.fixture
def read(document):
    return lambda name, content: list(document(name, content).blocks)


@pytest.fixture
def lines(document):
    """Of a file that is read whole."""

    def lines(name, content):
        found = document(name, content)
        assert found.gaps == ()
        return [line for line in found.text.splitlines() if line]

    return lines
