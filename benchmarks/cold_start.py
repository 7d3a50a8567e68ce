"""A one-line fix on an Ollama that the agent must start: its time, and the share that is not the model's."""

import argparse
import compileall
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import commit_all, free_port
from coding_agent.setup.disk import models_folder

CHECKOUT = Path(__file__).parents[1]
TASK = "total() in cart.py ignores the quantity of each item. Fix it."
FILES = {
    "cart.py": 'def total(items):\n    """Each item is a price and a quantity."""\n'
    "    return sum(price for price, quantity in items)\n",
    "test_cart.py": "from cart import total\n\n\ndef test_total():\n    assert total([(5, 2), (3, 1)]) == 13\n",
}
# Ollama logs each request with its duration, which covers loading the model too.
MODEL_REQUEST = re.compile(r'\|\s*(\S+) \|[^|]+\| POST +"/api/(?:chat|generate|embed)"')
SECONDS_IN = {"h": 3600, "m": 60, "s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}


@dataclass(frozen=True)
class Run:
    seconds: float
    model_seconds: float
    requests: int
    fixed: bool

    def __str__(self) -> str:
        outcome = "fixed" if self.fixed else "NOT fixed"
        own = self.seconds - self.model_seconds
        share = f"not the model's: {own / self.seconds:.1%} ({own:.1f} s)"
        return f"{outcome} in {self.seconds:.1f} s and {self.requests} requests; {share}"


def fix(checkout: Path, model: str, ollama: Path) -> Run:
    """Everything is new but the models' folder: the project, the agent's data and the server."""
    compileall.compile_dir(checkout / "coding_agent", quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        project = Path(scratch, "project")
        home.mkdir()
        project.mkdir()
        for name, text in FILES.items():
            (project / name).write_text(text)
        commit_all(project)
        environment = {
            "HOME": str(home),
            "PATH": os.pathsep.join([str(ollama.parent), str(Path(sys.executable).parent), os.environ["PATH"]]),
            "PYTHONPATH": str(checkout),
            "OLLAMA_HOST": f"127.0.0.1:{free_port()}",
            "OLLAMA_MODELS": str(models_folder().absolute()),
            "OLLAMA_NOPRUNE": "1",
            "OLLAMA_NO_CLOUD": "1",
        }
        command = [sys.executable, "-m", "coding_agent", "--model", model, "--mode", "edit", "-p", TASK]
        start = time.perf_counter()
        done = subprocess.run(command, cwd=project, env=environment, input="", capture_output=True, text=True)
        seconds = time.perf_counter() - start
        durations = [text for log in home.rglob("ollama.log") for text in MODEL_REQUEST.findall(log.read_text())]
        if not durations:
            raise SystemExit(f"The model was never asked:\n{done.stderr}")
        return Run(seconds, sum(map(parse_duration, durations)), len(durations), is_fixed(project))


def is_fixed(project: Path) -> bool:
    """By its text, since what a model wrote is not to be run outside the sandbox."""
    return bool(re.search(r"price \* quantity|quantity \* price", (project / "cart.py").read_text()))


def parse_duration(text: str) -> float:
    """The seconds in one of Go's, such as 1m2.5s."""
    return sum(float(number) * SECONDS_IN[unit] for number, unit in re.findall(r"([\d.]+)([^\d.]+)", text))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=os.environ.get("CODING_AGENT_MODEL"), help="one in OLLAMA_MODELS")
    parser.add_argument("--ollama", metavar="PROGRAM", type=Path, default=shutil.which("ollama"))
    parser.add_argument("--against", metavar="CHECKOUT", type=Path, help="another checkout to time as well")
    parser.add_argument("--against-model", metavar="MODEL", help="the model for that one, if it differs")
    options = parser.parse_args()
    if not (options.model and options.ollama):
        print("Skipped: it needs Ollama, and a real model in CODING_AGENT_MODEL.")
        return
    ours = fix(CHECKOUT, options.model, options.ollama.absolute())
    print(f"this checkout, {options.model}: {ours}", flush=True)
    if options.against:
        model = options.against_model or options.model
        baseline = fix(options.against.resolve(), model, options.ollama.absolute())
        print(f"{options.against}, {model}: {baseline}")
        print(f"cold one-line fix: {ours.seconds / baseline.seconds:.2f}x the time")


if __name__ == "__main__":
    main()
