"""How much faster llama-server rewrites a file with the settings that we give Ollama's copy of it."""

import argparse
import os
import shlex
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx

from benchmarks.common import free_port
from coding_agent.providers.hardware import this_machine
from coding_agent.setup.tuning import llama_server_settings

MAX_TOKENS = 400
CART = '''\
"""A shopping cart."""

from dataclasses import dataclass, field


@dataclass
class Cart:
    prices: dict[str, int]
    items: dict[str, int] = field(default_factory=dict)

    def add(self, name: str, count: int = 1) -> None:
        if name not in self.prices:
            raise KeyError(f"{name} is not for sale")
        self.items[name] = self.items.get(name, 0) + count

    def remove(self, name: str) -> None:
        del self.items[name]

    def total(self) -> int:
        """The price of everything, in cents."""
        return sum(self.prices[name] * count for name, count in self.items.items())

    def receipt(self) -> str:
        lines = [f"{count} x {name}" for name, count in sorted(self.items.items())]
        return "\\n".join([*lines, f"Total: {self.total() / 100:.2f}"])
'''
RETRY = """\
const RETRIES = 3;

function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

export async function fetchJson(url, options = {}) {
  let lastError;
  for (let attempt = 0; attempt < RETRIES; attempt++) {
    try {
      const response = await fetch(url, options);
      if (!response.ok) {
        throw new Error(`${url} answered ${response.status}`);
      }
      return await response.json();
    } catch (error) {
      lastError = error;
      await sleep(100 * 2 ** attempt);
    }
  }
  throw lastError;
}
"""
TASKS = (
    ("python", CART, "Make `remove` do nothing if the item is not in the cart."),
    ("javascript", RETRY, "Rename `sleep` to `pause`, and try five times."),
)


@dataclass(frozen=True)
class Rewrites:
    texts: list[str]
    tokens: int
    writing_seconds: float
    seconds: float  # With the reading of the prompts.

    @property
    def speed(self) -> float:
        return self.tokens / self.writing_seconds


@contextmanager
def serving(command: list[str], variables: dict[str, str]) -> Iterator[httpx.Client]:
    """One slot and a window of 8,192 tokens, as Ollama starts it for a small model."""
    port = free_port()
    plain = {name: value for name, value in os.environ.items() if not name.startswith("LLAMA_ARG_")}
    command = [*command, "--port", str(port), "--ctx-size", "8192", "--parallel", "1"]
    server = subprocess.Popen(command, env=plain | variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=None, trust_env=False) as http:
            while not is_ready(http):
                if server.poll() is not None:
                    raise SystemExit(f"This did not start: {shlex.join(command)}")
                time.sleep(0.2)
            yield http
    finally:
        server.terminate()
        server.wait()


def is_ready(http: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return http.get("/health").is_success
    return False


def rewrite_files(command: list[str], variables: dict[str, str]) -> Rewrites:
    with serving(command, variables) as http:
        start, replies = time.perf_counter(), []
        for language, code, task in TASKS:
            prompt = f"```{language}\n{code}```\n\n{task}\n\nThe whole file after that change:\n\n```{language}\n"
            body = {"prompt": prompt, "temperature": 0, "n_predict": MAX_TOKENS, "stop": ["\n```"]}
            replies.append(http.post("/completion", json=body).raise_for_status().json())
        seconds = time.perf_counter() - start
    tokens = sum(reply["timings"]["predicted_n"] for reply in replies)
    writing_seconds = sum(reply["timings"]["predicted_ms"] for reply in replies) / 1000
    return Rewrites([reply["content"] for reply in replies], tokens, writing_seconds, seconds)


def report(label: str, ours: Rewrites, baseline: Rewrites) -> None:
    speeds = f"{ours.speed:.1f} tokens a second against {baseline.speed:.1f}"
    print(f"{label}, writing: {ours.speed / baseline.speed:.2f}x as fast ({speeds})")
    times = f"{ours.seconds:.1f} s against {baseline.seconds:.1f} s"
    print(f"{label}, with reading: {baseline.seconds / ours.seconds:.2f}x as fast ({times})")
    same = "the same text" if ours.texts == baseline.texts else "different texts"
    print(f"{label}: {same}, {ours.tokens} tokens against {baseline.tokens}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llama-server", metavar="PROGRAM")
    parser.add_argument("--weights", metavar="GGUF")
    parser.add_argument("--threads", help="default: the server's own choice")
    parser.add_argument("--also", metavar="FLAGS", action="append", default=[], help="other flags to try, after an =")
    options = parser.parse_args()
    if not (options.llama_server and options.weights):
        print("Skipped: it needs --llama-server and --weights.")
        return
    command = [options.llama_server, "--model", options.weights]
    if options.threads:
        command += ["--threads", options.threads]
    ours = rewrite_files(command, llama_server_settings(this_machine()))
    baseline = rewrite_files(command, {})
    report("our settings", ours, baseline)
    for flags in options.also:
        report(flags, rewrite_files([*command, *shlex.split(flags)], {}), baseline)


if __name__ == "__main__":
    main()
