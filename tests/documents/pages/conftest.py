import pytest

from tests.support.pages import reader_in


@pytest.fixture
def read(tmp_path):
    return reader_in(tmp_path)


@pytest.fixture
def texts(read):
    return lambda content: [block.text for block in read(content).blocks]
