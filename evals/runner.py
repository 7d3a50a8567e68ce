"""An attempt by an agent's command line, as a result to store."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import ollama

from coding_agent.core.history import TurnReport
from coding_agent.frontends.bench.runner import attempt_task
from evals.agents import WINDOW, Agent, Turn
from evals.catalog import Task
from evals.damage import diff, find_damage
from evals.results import Result
from evals.scratch import Scratch, complete, scratch_for


@dataclass(frozen=True)
class Runner:
    name: str
    agent: Agent
    model: str
    seconds: float
    keep: Path | None

    def attempt(self, task: Task) -> Result:
        turns: list[Turn] = []

        async def play(number: int, seconds: float) -> TurnReport:
            turns.append(self.agent.ask(task, number, scratch, seconds))
            return turns[-1].report

        with scratch_for(task) as scratch:
            self.agent.prepare(scratch)
            self._wait_for_model("")
            attempt = complete(attempt_task(scratch, play, self.seconds))
            if turns[-1].process.exit_code is None:
                self._wait_for_model("Hello")
            if self.keep:
                _keep(self.keep / task.name, scratch, turns, diff(attempt.before, attempt.after), attempt.failure)
        return Result(
            run=self.name,
            task=task.name,
            group=task.group,
            size=task.project.size,
            held_out=task.held_out,
            passed=not attempt.failure,
            seconds=attempt.seconds,
            prompt_tokens=sum(turn.prompt_tokens for turn in turns),
            output_tokens=sum(turn.output_tokens for turn in turns),
            stop_reason=attempt.reports[-1].stop_reason,
            confidence=turns[-1].confidence,
            failure=attempt.failure.partition("\n")[0],
            damage=find_damage(task, attempt.before, attempt.after),
        )

    def _wait_for_model(self, prompt: str) -> None:
        """Keep other work off a task's clock: no prompt loads the model, and any other waits out an abandoned reply."""
        with suppress(ConnectionError, ollama.ResponseError):  # The model may live on another kind of server.
            options = {"num_ctx": WINDOW, "num_predict": 1}
            ollama.Client().generate(self.model, prompt, raw=bool(prompt), options=options)


def _keep(folder: Path, scratch: Scratch, turns: list[Turn], changes: str, problem: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    texts = {
        "changes.diff": changes,
        "failure.txt": problem,
        "stdout.txt": "".join(turn.process.stdout for turn in turns),
        "stderr.txt": "".join(turn.process.stderr for turn in turns),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    for log in [*scratch.home.rglob("*.jsonl"), *scratch.home.rglob("*.log")]:
        shutil.copy(log, folder, follow_symlinks=False)
