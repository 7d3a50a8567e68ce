"""Measuring one model within a fixed time: its speed, both protocols on the tasks, and its window on the GPU."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from coding_agent.agent.choice import protocol_by_size
from coding_agent.app import open_session
from coding_agent.core.errors import AgentError
from coding_agent.core.history import TurnReport
from coding_agent.core.ports import Provider
from coding_agent.core.settings import ProtocolName, Settings
from coding_agent.frontends.bench.folder import task_folder
from coding_agent.frontends.bench.runner import attempt_task, failure
from coding_agent.frontends.bench.scores import PROTOCOLS, Measurement, TaskScore, better_protocol
from coding_agent.frontends.bench.speed import gpu_window, ping, tokens_a_second
from coding_agent.frontends.bench.tasks import BenchTask
from coding_agent.providers import connect
from coding_agent.storage.preferences import remember_protocol

ROUND = 4  # Tasks.
MAX_STEPS = 12


@dataclass(frozen=True)
class TimeLimits:
    """In seconds."""

    task: float = 80
    leisure: float = 150  # After this, only what can still change the choice is attempted.
    model: float = 570


async def verify_checks(task: BenchTask) -> None:
    """Raise if the task's own solution fails its checks.

    Where a right solution fails, as without a sandbox, no model must be blamed.
    """
    with task_folder(task) as folder:
        before = folder.snapshot()
        folder.apply(task.solution)
        if problem := await failure(folder, before, task.reference_answer):
            raise AgentError(f"The tasks cannot be judged on this machine. On a right solution, {problem}")


@dataclass
class ModelBench:
    settings: Settings  # They name the model.
    tasks: Sequence[BenchTask]
    result: Measurement
    progress: Callable[[str, int, int], None]
    limits: TimeLimits

    async def measure(self) -> None:
        """Fill in the result. A failing server ends only this model's measurement."""
        self._started = time.monotonic()
        try:
            async with asyncio.timeout(self.limits.model):
                await self._measure()
            self.result.finished = True
        except TimeoutError:
            self._settle_late()
        except AgentError as error:
            self.result.error = str(error)
        finally:
            self.result.seconds = round(self._elapsed, 1)

    async def _measure(self) -> None:
        result = self.result
        self._show("speed")
        provider = await connect(self._settings_for("guided"))
        try:
            code = "\n".join(self.tasks[0].project.files.values())
            result.model = provider.model
            result.reading, result.writing = await tokens_a_second(provider, code)
            result.model = provider.model  # Its window is known only once it is loaded.
            self._show("GPU window")
            result.gpu_window = await gpu_window(provider, self._settings_for("guided"))
            for start in range(0, len(self.tasks), ROUND):
                if not start or self._elapsed < self.limits.leisure:
                    await self._play_round(provider, self.tasks[start : start + ROUND], start + ROUND)
        finally:
            await provider.close()

    async def _play_round(self, provider: Provider, tasks: Sequence[BenchTask], tasks_so_far: int) -> None:
        """Attempt the tasks under each protocol.

        One protocol after the other, so that the server keeps each one's fixed prompt. The likelier goes first.
        """
        result = self.result
        default = protocol_by_size(provider.model)[0]
        for protocol in sorted(PROTOCOLS, key=lambda name: name != default):
            for task in tasks:
                self._show(f"{protocol}: {task.name}")
                result.scores.append(await self._attempt(task, protocol))
                winner, *others = result.possible_winners(tasks_so_far, default)
                if not others:
                    self._choose(winner)
                if not others and self._elapsed > self.limits.leisure:
                    return

    def _settle_late(self) -> None:
        """Choose by the passes so far when time runs out, if both protocols have had an attempt."""
        result = self.result
        (guided, guided_attempts), (native, native_attempts) = map(result.passes, PROTOCOLS)
        if result.model and guided_attempts and native_attempts and not result.protocol:
            self._choose(better_protocol(guided, native, ROUND, protocol_by_size(result.model)[0]))
        if not result.protocol:
            result.error = f"It was too slow to choose a protocol in {self.limits.model:.0f} s."

    def _choose(self, protocol: str | None) -> None:
        result = self.result
        if result.model and protocol:
            result.protocol = protocol
            remember_protocol(result.model, protocol, {name: result.passes(name) for name in PROTOCOLS})

    async def _attempt(self, task: BenchTask, protocol: ProtocolName) -> TaskScore:
        async def play(number: int, seconds: float) -> TurnReport:
            with suppress(TimeoutError):
                return await asyncio.wait_for(session.run(task.prompts[number]), seconds)
            return TurnReport("", "interrupted")

        with task_folder(task) as folder:
            async with await open_session(self._settings_for(protocol, folder.project), []) as session:
                await session.warm_up()  # The fixed prompt is read once in a conversation, so not on a task's clock.
                attempt = await attempt_task(folder, play, self.limits.task)
                if any(report.error for report in attempt.reports):
                    await ping(session.provider)  # If the server has gone, the failure is not the model's.
        return TaskScore(task.name, protocol, not attempt.failure, attempt.seconds, attempt.reports[-1].stop_reason)

    def _settings_for(self, protocol: ProtocolName, project: Path | None = None) -> Settings:
        """Of the user's settings, only those of the model apply: no allowed command, folder or MCP server does."""
        user = self.settings
        return Settings(
            project or user.project,
            provider=user.provider,
            host=user.host,
            model=user.model,
            remember_model=False,
            context=user.context,
            think=user.think,
            sampling=user.sampling,
            stall_seconds=user.stall_seconds,
            tool_calls=protocol,
            mode="auto",
            max_steps=MAX_STEPS,
            embeddings=False,
            diagnostics=False,
        )

    def _show(self, doing: str) -> None:
        """Report progress. The bar follows the tasks or the clock, whichever is nearer its end."""
        by_tasks = len(self.result.scores) / (len(self.tasks) * len(PROTOCOLS) + 1)
        self.progress(doing, int(100 * max(by_tasks, self._elapsed / self.limits.model)), 100)

    @property
    def _elapsed(self) -> float:
        return time.monotonic() - self._started
