"""How soon a change in a followed folder shows in answers, what following costs, and 1,000 stores."""

import argparse
import resource
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import psutil

from tests.support.library import settled, write
from tests.support.provisioning import wait_until
from tests.support.real_models import real_home
from tests.support.server import Running, copy_models, serve_command

_ROUNDS = 3
_IDLE_SECONDS = 120
_READER_EXIT_SECONDS = 6


def sources(server: Running) -> list[tuple[str, str]]:
    messages = [{"role": "user", "content": "What is the code of the harbour gate?"}]
    body = {"model": "none", "messages": messages, "rag": {"mode": "extractive"}}
    reply = server.http.post("/v1/rag/docs/chat/completions", json=body).raise_for_status().json()
    return [
        (source["path"], source["text"])
        for source in reply["rushlight"]["sources"]
        if "gate" in source["text"]
    ]


def seconds_to_show(server: Running, change: Callable[[], object], expected: list[tuple[str, str]]) -> float:
    time.sleep(_READER_EXIT_SECONDS)  # So that the change pays for a new reader process.
    began = time.perf_counter()
    change()
    wait_until(lambda: time.sleep(0.1) or sources(server) == expected)
    return time.perf_counter() - began


def following(home: Path, folder: Path, files: int) -> None:
    for group in range(files // 100):
        # The same few texts, so that filling the store embeds little.
        write(folder / str(group), **{str(n): f"Minutes of meeting {n}." for n in range(100)})
    with serve_command(home, "--docs", folder, RUSHLIGHT_LOG_LEVEL="warning") as server:
        while server.openai.vector_stores.retrieve("docs").status != "completed":
            time.sleep(5)
        assert settled(server, "docs").file_counts.completed == files
        first, second = (f"The code of the harbour gate is {code}." for code in (1234, 5678))
        changes = {
            "added": (lambda: write(folder, a=first), [("a.txt", first)]),
            "edited": (lambda: write(folder, a=second), [("a.txt", second)]),
            "renamed": (lambda: (folder / "a.txt").rename(folder / "b.txt"), [("b.txt", second)]),
            "deleted": ((folder / "b.txt").unlink, []),
        }
        seconds = defaultdict(list)
        for _ in range(_ROUNDS):
            for name, (change, expected) in changes.items():
                seconds[name].append(seconds_to_show(server, change, expected))
        slowest = ", ".join(f"{name} {max(each):.1f} s" for name, each in seconds.items())
        print(f"Among {files:,} files, the slowest of {_ROUNDS} changes showed in an answer after: {slowest}")

        time.sleep(_READER_EXIT_SECONDS)
        process = psutil.Process(server.process.pid)
        before = sum(process.cpu_times()[:2])
        time.sleep(_IDLE_SECONDS)
        share = (sum(process.cpu_times()[:2]) - before) / _IDLE_SECONDS
        print(f"Idle for {_IDLE_SECONDS} s, the whole server used {share:.2%} of a core")


def many_stores(home: Path, count: int) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    with serve_command(home, RUSHLIGHT_LOG_LEVEL="warning") as server:
        for number in range(count):
            server.http.put(f"/v1/vector_stores/s{number}").raise_for_status()
            server.http.put(
                f"/v1/vector_stores/s{number}/notes/a", json={"text": f"Note {number}."}
            ).raise_for_status()
    with serve_command(home, RUSHLIGHT_LOG_LEVEL="warning") as server:
        for number in range(count):
            (hit,) = server.openai.vector_stores.search(f"s{number}", query="note")
            assert hit.content[0].text == f"Note {number}."
        descriptors = psutil.Process(server.process.pid).num_fds()
    print(f"{count:,} stores were filled and searched under a limit of 256 files; {descriptors} stayed open")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000, help="In hundreds. 0 leaves the folder out.")
    parser.add_argument("--stores", type=int, default=1000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        copy_models(real_home(), home := Path(name, "home"))
        if arguments.files:
            following(home, Path(name, "folder"), arguments.files)
        if arguments.stores:
            many_stores(home, arguments.stores)


if __name__ == "__main__":
    main()
