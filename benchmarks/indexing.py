"""What background indexing costs a chat turn, and the server's CPU use when it is idle afterwards."""

import time
from statistics import median

import psutil

from benchmarks.retrieval import setup
from tests.support.server import Running

_MODEL = "smollm2-135m"
_TURNS = 3
_IDLE_SECONDS = 15
_READER_EXIT_SECONDS = 6


def turn_seconds(running: Running) -> float:
    messages = [{"role": "user", "content": "Tell me about rivers."}]
    body = {"model": _MODEL, "messages": messages, "max_tokens": 32, "ignore_eos": True, "temperature": 0}
    started = time.perf_counter()
    setup.post(running, "/v1/chat/completions", cache_prompt=False, **body)
    return time.perf_counter() - started


def cpu_seconds(running: Running) -> float:
    server = psutil.Process(running.ready["pid"])
    return sum(sum(process.cpu_times()[:2]) for process in (server, *server.children(recursive=True)))


def main() -> None:
    arguments = setup.options(__doc__).parse_args()
    abstracts = list(setup.scifact_files(arguments.data).items())
    with setup.server(arguments) as (running, _):
        stores = running.openai.vector_stores
        setup.store_of(running, "warm-up", dict(abstracts[:2]))
        turn_seconds(running)
        alone = median(turn_seconds(running) for _ in range(_TURNS))

        # One long file, so that the work outlasts the turns on any machine.
        book = b"\n\n".join(
            text for _, text in setup.sample(abstracts, arguments.sample or 500, arguments.seed)
        )
        file = running.openai.files.create(file=("book.txt", book), purpose="assistants")
        store = stores.create(file_ids=[file.id]).id
        time.sleep(2)
        beside = median(turn_seconds(running) for _ in range(_TURNS))
        if stores.retrieve(store).status != "in_progress":
            raise SystemExit("Indexing ended before the turns did. Raise --sample.")
        print(f"A turn takes {alone:.2f} s alone, and {beside:.2f} s while indexing (medians of {_TURNS})")

        running.openai.files.delete(file.id)
        time.sleep(_READER_EXIT_SECONDS)
        before = cpu_seconds(running)
        time.sleep(_IDLE_SECONDS)
        print(f"Idle for {_IDLE_SECONDS} s, the server used {cpu_seconds(running) - before:.2f} s of CPU")


if __name__ == "__main__":
    main()
