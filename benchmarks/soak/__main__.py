"""Many clients send mixed turns, while they hang up, the device complains, models switch and workers die.

    python -m benchmarks.soak [--turns 10000] [--clients 16]

The server and its worker are real. The two chat models are tiny and random, so that the time goes to what
is under test. One runs on our own kernels and one on stock operators. The embedder must be provisioned; the
run itself uses a data folder of its own.
"""

import argparse
import asyncio
import json
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable
from contextlib import suppress
from itertools import product
from pathlib import Path

import httpx
import psutil

from benchmarks.serving import Server, rushlight_server
from benchmarks.soak.home import make_home
from benchmarks.soak.turns import KINDS, TOPICS, Ask, FaultError, check_text, make_ask, read_answer, secret_of
from rushlight.api.http.errors import STATUS_OF

HUNG_SECONDS = 90
REFUSALS = {"busy", "queue_timeout", "too_hot", "sleeping", "memory_pressure", "context_length_exceeded"}
MILD = (
    {"thermal": "serious"},
    {"thermal": "critical"},
    {"lifecycle": "sleeping"},
    {"memory_pressure": "warning"},
    {"low_power": True},
)
HARSH = ("switch", "kill", {"memory_pressure": "critical"})  # Each of these replaces the worker.
TURNS_BETWEEN_TROUBLES = 20


class Soak:
    def __init__(self, server: Server, http: httpx.AsyncClient, models: list[str], clients: int, seed: int):
        self._server, self._http, self._models, self._clients = server, http, models, clients
        self._rng = random.Random(seed)
        self._expected: dict[str, str] = {}
        self._turns = 0  # that reached a model: refusals and hang-ups do not count
        self.outcomes: Counter[str] = Counter()
        self.troubles: Counter[str] = Counter()
        self.faults: list[str] = []
        self._usual_seconds = 0.1  # Hang-ups are timed by it, to land in the queue and in the turn alike.

    async def prepare(self) -> None:
        """Gives each client a store, and learns the right answers: one request at a time, with no cache."""
        for client in range(self._clients):
            file = {"file": ("code.txt", secret_of(client).encode())}
            upload = await self._http.post("/files", data={"purpose": "assistants"}, files=file)
            store = {"name": f"client-{client}", "file_ids": [upload.json()["id"]]}
            store_id = (await self._http.post("/vector_stores", json=store)).json()["id"]
            while (await self._http.get(f"/vector_stores/{store_id}")).json()["status"] != "completed":  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        for model, client, kind, topic in product(self._models, range(self._clients), KINDS, range(TOPICS)):
            ask = make_ask(kind, model, client, topic)
            if ask.expected is None and repr(ask) not in self._expected:
                response = await self._http.post(ask.path, json=ask.body | {"cache_prompt": False})
                self._expected[repr(ask)] = read_answer(response.raise_for_status(), client).text
        distinct = len(set(self._expected.values()))
        print(f"{distinct} different answers to {len(self._expected)} fixed requests", flush=True)
        if distinct < 0.99 * len(self._expected):
            alike = Counter(self._expected.values()).most_common(5)
            sys.exit(f"Too many are alike, so a mix-up could go unseen: {alike}")

    async def run(self, turns: int, troubles: tuple) -> None:
        goal = self._turns + turns
        await asyncio.gather(*(self._client(number, goal, troubles) for number in range(self._clients)))
        print(f"{self._turns} turns so far, and {len(self.faults)} faults", flush=True)

    async def processes(self) -> dict[str, tuple[int, int]]:
        """Resident bytes and open files at rest, with a worker loaded and its cache full of conversations."""
        await asyncio.sleep(0.5)  # for the last signal to lapse
        await self._turn(make_ask("schema", self._models[0], 0, 0), 0, stream=False)
        for client in range(self._clients):
            await self._turn(make_ask("keyed", self._models[0], client, 0), client, stream=False)
        await asyncio.sleep(1.5)  # The server gives freed memory back after a second without a turn.
        processes = {"server": psutil.Process(self._server.pid), "worker": await self._worker()}
        return {name: (process.memory_info().rss, process.num_fds()) for name, process in processes.items()}

    async def _client(self, client: int, goal: int, troubles: tuple) -> None:
        rng = self._rng
        while self._turns < goal and len(self.faults) < 20:
            ask = make_ask(rng.choice(KINDS), self._models[0], client, rng.randrange(TOPICS))
            hangs_up, started = rng.random() < 0.2, time.monotonic()
            try:
                turn = self._turn(ask, client, stream=rng.random() < 0.5)
                outcome = await (
                    asyncio.wait_for(turn, rng.uniform(0, 2 * self._usual_seconds))
                    if hangs_up
                    else _unless_hung(turn)
                )
            except TimeoutError:
                outcome = "hung up" if hangs_up else self._fault(f"hung: {ask}")
            except (FaultError, httpx.HTTPError) as fault:
                outcome = self._fault(f"{fault!r} from {ask.path}")
            self.outcomes[outcome] += 1
            if outcome in REFUSALS or outcome == "hung up":
                await asyncio.sleep(rng.uniform(0, 0.6))
                continue
            self._turns += 1
            self._usual_seconds += 0.05 * (min(time.monotonic() - started, 10) - self._usual_seconds)
            if self._turns % TURNS_BETWEEN_TROUBLES == 0:
                await asyncio.sleep(rng.uniform(0, 0.02))  # to land anywhere in another's turn
                await self._trouble(rng.choice(troubles))
            await asyncio.sleep(rng.uniform(0, 0.2))

    async def _turn(self, ask: Ask, client: int, *, stream: bool) -> str:
        response = await self._http.post(ask.path, json=ask.body | {"stream": stream})
        answer = read_answer(response, client)
        check_text(answer, self._expected[repr(ask)] if ask.expected is None else ask.expected)
        if not (code := answer.error_code):
            return f"answered: {answer.stop_reason}"
        in_a_stream = response.status_code == 200 and code in ("engine_failed", "server_error")
        if in_a_stream or (code in {*REFUSALS, "engine_failed"} and response.status_code == STATUS_OF[code]):
            return "engine_failed" if in_a_stream else code
        raise FaultError(f"{response.status_code} {response.text[-300:]}")

    async def _trouble(self, trouble: str | dict) -> None:
        if trouble == "switch":
            self._models.reverse()
        elif trouble == "kill":
            if not (worker := await self._worker()):
                return
            with suppress(psutil.NoSuchProcess):
                worker.kill()
        else:
            signal = trouble | {"ttl_seconds": self._rng.uniform(0.02, 0.3)}
            (await self._http.post("/device", json=signal)).raise_for_status()
        self.troubles[trouble if isinstance(trouble, str) else json.dumps(trouble)] += 1

    async def _worker(self) -> psutil.Process | None:
        pid = (await self._http.get("/diagnostics")).json()["model"]["worker_pid"]
        return next((process for process in self._server.processes() if process.pid == pid), None)

    def _fault(self, description: str) -> str:
        print(description, flush=True)
        self.faults.append(description)
        return "FAULT"


async def _unless_hung(turn: Awaitable[str]) -> str:
    """Seconds are counted one by one, so that a run which was suspended does not seem to have hung."""
    task = asyncio.ensure_future(turn)
    for _ in range(HUNG_SECONDS):
        await asyncio.wait([task], timeout=1)
        if task.done():
            return task.result()
    task.cancel()
    raise TimeoutError


async def soak(server: Server, models: list[str], options: argparse.Namespace) -> list[str]:
    limits = httpx.Limits(max_keepalive_connections=0)  # so that the server's open files can be compared
    async with httpx.AsyncClient(base_url=server.url, timeout=None, trust_env=False, limits=limits) as http:
        run = Soak(server, http, models, options.clients, options.seed)
        await run.prepare()
        await run.run(options.turns // 10, MILD + HARSH)
        warm = await run.processes()
        await run.run(options.turns * 3 // 10, MILD + HARSH)
        compared = {}
        for _ in models:  # A worker that is replaced every few seconds would hide a leak, so these live on.
            models.reverse()
            await run.run(options.turns // 20, MILD)
            young = await run.processes()
            await run.run(options.turns // 4, MILD)
            end = await run.processes()
            compared[f"worker of {Path(models[0]).name}"] = young["worker"], end["worker"]
        compared["server"] = warm["server"], end["server"]
        runtime = (await http.get("/diagnostics")).json()["runtime"]

    print(f"{run.outcomes.total()} requests")
    for name, count in (*run.outcomes.most_common(), *run.troubles.most_common()):
        print(f"{count:7} {name}")
    for name in ("turns_by_outcome", "aborts_by_reason", "unloads_by_reason", "cache_hits", "cache_drops"):
        print(f"The server's {name}: {runtime[name]}")
    for name, ((before, files_before), (after, files)) in compared.items():
        print(f"The {name}: {_growth(before, after)}, and {files_before} to {files} open files")
        if after >= 1.05 * before:
            run.faults.append(f"the {name} grew by 5% or more")
    if runtime["busy"] or runtime["queue_depth"]:
        run.faults.append("the gate is still held")
    if run.outcomes["engine_failed"] > run.troubles["kill"]:
        run.faults.append("more turns failed than workers were killed")
    return run.faults


def _growth(before: int, after: int) -> str:
    return f"{before / 2**20:.1f} to {after / 2**20:.1f} MiB ({after / before - 1:+.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--turns", type=int, default=10_000, help="Refusals and hang-ups do not count.")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--home", type=Path, help="Where the embedder is. Default: the usual data folder.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        models = make_home(Path(folder), options.home, ["llama:int8", "qwen3:fp32"])
        # Only the signals that the run posts count, and at 8 tokens a second most of it would be waiting.
        device = '{"read_platform": false, "paced_tokens_per_second": 200}'
        with rushlight_server(
            "--threads", "1", home=Path(folder) / "home", RUSHLIGHT_DEVICE=device
        ) as server:
            faults = asyncio.run(soak(server, models, options))
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
