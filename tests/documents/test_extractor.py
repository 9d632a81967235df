"""The reader's process. Opening a named pipe that nobody writes to is a real hang."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from rushlight_rag.read import ExtractionError, Extractor, Paragraph

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs named pipes")


@pytest.fixture
def hanging(tmp_path):
    os.mkfifo(tmp_path / "hanging.txt")
    return tmp_path / "hanging.txt"


@pytest.fixture
def sound(tmp_path):
    (tmp_path / "sound.txt").write_text("Fine.")
    return tmp_path / "sound.txt"


def reader_of(pid):
    while True:
        for child in psutil.Process(pid).children():
            if child.status() != psutil.STATUS_ZOMBIE and "rushlight_rag.read.child" in child.cmdline():
                return child
        time.sleep(0.02)


def test_a_crash_fails_that_file_alone(hanging, sound):
    with Extractor() as extractor, ThreadPoolExecutor() as pool:
        reading = pool.submit(extractor.extract, hanging)
        reader_of(os.getpid()).kill()
        assert reading.exception().code == "crashed"
        assert extractor.extract(sound).blocks == (Paragraph("Fine."),)


@pytest.mark.parametrize(
    ("limit", "code"), [({"timeout_seconds": 0.5}, "timeout"), ({"max_memory_bytes": 1}, "too_large")]
)
def test_a_reader_past_a_limit_is_ended(hanging, limit, code):
    with Extractor(**limit) as extractor, ThreadPoolExecutor() as pool:
        reading = pool.submit(extractor.extract, hanging)
        reader = reader_of(os.getpid())
        with pytest.raises(ExtractionError) as caught:
            reading.result()
        assert caught.value.code == code
        assert not reader.is_running()


def test_the_process_is_reused_at_low_priority_and_ends_when_idle(sound):
    with Extractor(idle_seconds=1) as extractor:
        extractor.extract(sound)
        reader = reader_of(os.getpid())
        assert reader.nice() >= 10
        extractor.extract(sound)
        assert reader_of(os.getpid()) == reader
        while reader.is_running():
            time.sleep(0.05)
        assert extractor.extract(sound).blocks == (Paragraph("Fine."),)


def test_a_hung_reader_does_not_outlive_its_parent(hanging):
    program = "import sys; from rushlight_rag.read import Extractor; Extractor().extract(sys.argv[1])"
    with subprocess.Popen([sys.executable, "-c", program, hanging]) as parent:
        reader = reader_of(parent.pid)
        with hanging.open("wb"):  # Returns once the reader has opened the other end.
            parent.kill()
            for _ in range(600):
                try:
                    if reader.status() == psutil.STATUS_ZOMBIE:
                        return
                except psutil.NoSuchProcess:
                    return
                time.sleep(0.05)
    pytest.fail("the reader is still running")
