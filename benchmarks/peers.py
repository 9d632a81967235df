"""Starts Rushlight, Ollama and llama-cpp-python on loopback, set up alike, and compares them.

python -m benchmarks.peers --data DATA --tokenizer tokenizer.json --rushlight smollm2-360m \\
    --gguf smollm2-360m-Q8_0.gguf --ollama ollama --llama-cpp peers/bin/python
"""

import argparse
import os
import socket
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from benchmarks.bandwidth import Bandwidth
from benchmarks.compare import add_options, compare, print_table, save
from benchmarks.serving import rushlight_server
from benchmarks.streaming import Endpoint
from rushlight.device.memory import read_process_memory

CONTEXT_TOKENS = 4096
Started = tuple[Endpoint, int]  # with the id of its first process


@contextmanager
def rushlight(model: str, threads: int) -> Iterator[Started]:
    with rushlight_server(model, *_flags(threads)) as server:
        yield Endpoint(f"Rushlight {model}", server.url, model), server.pid


@contextmanager
def baseline(python: str, home: str, model: str, threads: int) -> Iterator[Started]:
    with rushlight_server(model, *_flags(threads), home=Path(home), python=python) as server:
        yield Endpoint(f"Baseline {model}", server.url, model), server.pid


def _flags(threads: int) -> tuple[str, ...]:
    return "--threads", str(threads), "--context", str(CONTEXT_TOKENS)


@contextmanager
def llama_cpp(python: str, gguf: Path, threads: int) -> Iterator[Started]:
    port = _free_port()
    flags = {"model": gguf, "host": "127.0.0.1", "port": port, "n_ctx": CONTEXT_TOKENS, "flash_attn": "true"}
    flags |= {"n_threads": threads, "n_threads_batch": threads, "logits_all": "false", "verbose": "false"}
    with _server([python, "-m", "llama_cpp.server", *(f"--{k}={v}" for k, v in flags.items())], port) as pid:
        yield Endpoint(f"llama-cpp-python {gguf.stem}", f"http://127.0.0.1:{port}/v1", "model"), pid


@contextmanager
def ollama(program: str, gguf: Path, threads: int, template: Path | None) -> Iterator[Started]:
    port = _free_port()
    with tempfile.TemporaryDirectory() as home:
        variables = {"HOME": home, "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_KEEP_ALIVE": "-1"}
        variables |= {"OLLAMA_NO_CLOUD": "1", "OLLAMA_FLASH_ATTENTION": "1"}
        parameters = {"num_thread": threads, "num_ctx": CONTEXT_TOKENS, "repeat_penalty": 1}
        lines = [f"FROM {gguf.resolve()}", *(f"PARAMETER {k} {v}" for k, v in parameters.items())]
        lines += [f'TEMPLATE """{template.read_text("utf-8")}"""'] if template else []
        Path(home, "Modelfile").write_text("\n".join(lines), "utf-8")
        with _server([program, "serve"], port, **variables) as pid:
            create = [program, "create", "model", "-f", Path(home, "Modelfile")]
            subprocess.run(create, env=os.environ | variables, check=True, capture_output=True)
            yield Endpoint(f"Ollama {gguf.stem}", f"http://127.0.0.1:{port}/v1", "model"), pid


@contextmanager
def _server(command: Sequence[str], port: int, **variables: str) -> Iterator[int]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=os.environ | variables, stdout=quiet, stderr=quiet) as process:
        try:
            while not _answers(port):
                if process.poll() is not None:
                    raise SystemExit(f"This did not start: {' '.join(command)}")
                time.sleep(0.3)
            yield process.pid
        finally:
            process.terminate()


def _answers(port: int) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/v1/models", trust_env=False).is_success
    return False


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _peak_mib(pid: int) -> float:
    pids = [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]
    return sum(memory.peak_bytes for memory in map(read_process_memory, pids) if memory) / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rushlight", nargs="*", default=[], metavar="MODEL", help="provisioned models")
    parser.add_argument(
        "--baseline", nargs=3, metavar=("PYTHON", "HOME", "MODEL"), help="another release, or other settings"
    )
    parser.add_argument("--gguf", nargs="*", default=[], type=Path, help="the same weights, for each peer")
    parser.add_argument("--ollama", help="the ollama program")
    parser.add_argument("--ollama-template", type=Path, help="in Go's syntax, if Ollama knows none")
    parser.add_argument("--llama-cpp", help="a Python that has llama-cpp-python[server]")
    parser.add_argument("--threads", type=int, default=psutil.cpu_count(logical=False))
    add_options(parser)
    options = parser.parse_args()

    servers = [rushlight(model, options.threads) for model in options.rushlight]
    if options.baseline:
        servers.append(baseline(*options.baseline, options.threads))
    for gguf in options.gguf:
        if options.ollama:
            servers.append(ollama(options.ollama, gguf, options.threads, options.ollama_template))
        if options.llama_cpp:
            servers.append(llama_cpp(options.llama_cpp, gguf, options.threads))
    bandwidth, speeds = Bandwidth(options.threads), defaultdict(list)
    with ExitStack() as stack:
        pids = dict(map(stack.enter_context, servers))
        results = compare(
            list(pids), options, lambda work: speeds[work].append(bandwidth.gigabytes_a_second())
        )
        results["peak memory (MiB)"] = {endpoint.name: [_peak_mib(pid)] for endpoint, pid in pids.items()}
    for work, found in speeds.items():
        results[f"memory read, beside {work} (GB/s)"] = {endpoint.name: found for endpoint in pids}
    save(results, options.out)
    print_table(results, [endpoint.name for endpoint in pids])


if __name__ == "__main__":
    main()
