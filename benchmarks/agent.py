"""What the agent itself costs, against a scripted server that answers at once."""

import asyncio
import compileall
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import coding_agent
from benchmarks.common import compare, print_ratio, run, synthetic_project
from coding_agent.core.messages import Json
from tests.support.ollama import Model, ScriptedOllama, call, prompt_tokens, say
from tests.support.prompts import read_per_new_text
from tests.support.server import Exchange

AGENT = (sys.executable, "-m", "coding_agent")
FILES = 200
CYCLE = 4  # Steps: search, read, edit, run.
PEAK_MEMORY = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class TimedOllama(ScriptedOllama):
    """Answers a request for a summary outside its script, and times the agent alone."""

    def __init__(self, script: Iterable[object] = ()) -> None:
        super().__init__(*script, models=[Model(size=1)])
        self.summaries = 0
        self.agent_seconds: list[float] = []  # The running total, as each step's request arrives.
        self._total, self._answered = 0.0, time.perf_counter()
        os.environ.update(self.environment)

    def route(self, exchange: Exchange) -> None:
        self._total += time.perf_counter() - self._answered
        super().route(exchange)
        self._answered = time.perf_counter()

    def next_reply(self, body: Json) -> object:
        if "summarise for yourself" in body["messages"][-1]["content"]:
            self.summaries += 1
            self.requests.append(body)
            return say("Several modules are reviewed.")
        self.agent_seconds.append(self._total)
        return super().next_reply(body)


def play(root: Path, task: str, script: Iterable[object], protocol: str, window: int) -> TimedOllama:
    flags = f"--mode auto --check off --max-steps 999 --tool-calls {protocol} --context {window}"
    with TimedOllama(script) as server:
        run(root, *AGENT, *flags.split(), "-p", task)
    return server


def review(root: Path) -> Iterator[object]:
    for path in sorted(root.rglob("*.py")):
        name = str(path.relative_to(root))
        first_line = path.read_text().partition("\n")[0]
        yield call("search_code", query=first_line.removeprefix("def ").partition("(")[0])
        yield call("read_file", path=name)
        yield call("str_replace", path=name, old_str=first_line, new_str=f"{first_line}  # Reviewed.", all=True)
        yield call("run_command", cmd=f"wc -l {name}")


def start_up(root: Path) -> None:
    # An install has bytecode, as the baseline does. A checkout under PYTHONDONTWRITEBYTECODE has none.
    compileall.compile_dir(Path(coding_agent.__file__).parent, quiet=1)
    ours = (*AGENT, "-p", "hi")
    baseline = (sys.executable, "-c", "import ollama")
    with TimedOllama():
        asyncio.run(compare("-p hi against import ollama", lambda: run(root, *ours), lambda: run(root, *baseline)))
        # A child's peak starts at its parent's size, so a small process stands between.
        peak = subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, *ours], cwd=root, input=b"")
    print(f"-p hi, peak memory: {int(peak) / (2**20 if sys.platform == 'darwin' else 2**10):.0f} MB")


def first_request(root: Path) -> None:
    for protocol in ("native", "guided"):
        first = play(root, "hi", [], protocol, 8192).requests[0]
        print(f'first request for "hi", {protocol}: {prompt_tokens(first)} tokens, at 4 bytes of JSON each')


def native_cache(root: Path) -> None:
    for window in (8192, 4096):
        server = play(root, "Review the modules.", islice(review(root), 20), "native", window)
        unasked = sum(not body.get("_debug_render_only") for body in server.chats) - 21 - server.summaries
        print(f"read over new text, native, window {window}: {read_per_new_text(server.requests):.2f}x", end=" ")
        print(f"({server.summaries} summaries, {unasked} requests that nobody asked for)")


def late_steps(root: Path) -> None:
    for window in (8192, 65_536):
        totals = play(root, "Review the modules.", islice(review(root), 520), "native", window).agent_seconds
        early, late = (
            statistics.median(totals[n + CYCLE] - totals[n] for n in range(step - 14, step + 14, CYCLE)) / CYCLE
            for step in (50, 500)
        )
        print_ratio(f"step 500 against step 50, window {window}", late, early)


def main() -> None:
    for measure in (start_up, first_request, native_cache, late_steps):
        with synthetic_project(FILES) as root:
            measure(root)


if __name__ == "__main__":
    main()
