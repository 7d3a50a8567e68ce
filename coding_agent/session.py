"""What a front end holds: a model, a project, and the conversation between them."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace
from typing import Self

from coding_agent.agent.batches import Batches
from coding_agent.agent.context.window import ContextWindow
from coding_agent.agent.history import History
from coding_agent.agent.images import without_images
from coding_agent.agent.loop import Agent, no_vision
from coding_agent.agent.verify.checks import Checks
from coding_agent.agent.verify.confidence import with_check_and_confidence
from coding_agent.code.edit.patch import Patch
from coding_agent.core.errors import AgentError, ContextOverflow, ToolError
from coding_agent.core.events import Listener, Notice, TodosChanged, TurnEnded, TurnStarted
from coding_agent.core.history import Confidence, Ending, FileReport, Step, Task, Todo, TurnReport
from coding_agent.core.messages import Image
from coding_agent.core.ports import Provider, TurnProtocol
from coding_agent.core.settings import Settings
from coding_agent.guard.masks import masked_request
from coding_agent.guard.paths import PathPolicy
from coding_agent.providers import connect
from coding_agent.storage.conversations import ConversationLog
from coding_agent.storage.replay import TurnStart
from coding_agent.workbench import Workbench
from coding_agent.workspace.checkpoints import Checkpoints

PLAN_MODE = "Plan mode: you can read, search and run tests, but change nothing. Describe what you would change."
PLAN_MODE_OVER = "Plan mode is over: you can now edit files and run commands."
MAX_STOP_HOOK_ROUNDS = 3

_UNPROVEN = Confidence("unsure", "The change was not verified. Read the diff.")


@dataclass(frozen=True)
class Conversation:
    """The parts that are made anew for another conversation or another model."""

    log: ConversationLog
    emit: Listener
    history: History
    window: ContextWindow
    batches: Batches
    agent: Agent
    checks: Checks
    protocol: TurnProtocol
    native: TurnProtocol  # For a message with images, which no other protocol sends.


class Session:
    def __init__(
        self,
        settings: Settings,
        provider: Provider,
        workbench: Workbench,
        wire: Callable[[Provider, ConversationLog], Conversation],
        log: ConversationLog,
    ) -> None:
        self.settings = settings
        self.provider = provider
        self.workbench = workbench
        self._wire = wire
        self.resources = AsyncExitStack()  # What ends with the session.
        self._follow_window()
        self._conversation = wire(provider, log)
        self._notes: list[str] = []
        self._index_notice = ""
        self._running = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    @property
    def id(self) -> str:
        return self._conversation.log.id

    @property
    def protocol(self) -> TurnProtocol:
        return self._conversation.protocol

    @property
    def history(self) -> History:
        return self._conversation.history

    @property
    def window(self) -> ContextWindow:
        return self._conversation.window

    @property
    def todos(self) -> tuple[Todo, ...]:
        return self.history.todos

    @property
    def turns(self) -> list[TurnStart]:
        """The user's messages that opened a turn, oldest first, compacted ones included."""
        return self._conversation.log.turns

    async def run(self, text: str, attachments: Sequence[str] = (), images: Sequence[Image] = ()) -> TurnReport:
        """Play one turn. Cancelling the task interrupts it, and keeps the conversation."""
        conversation, bench = self._conversation, self.workbench
        conversation.emit(TurnStarted(text))
        conversation.agent.begin_turn()
        conversation.checks.begin_turn(text)
        bench.checkpoints.begin_turn(text)
        bench.index.pause()
        ending, error = Ending("", "error"), ""
        self._running, planning = True, bench.guard.mode == "plan"
        try:
            task = Task(text, (*self._notes, *self._mode_note(), *attachments), self._visible(images), planning)
            protocol = conversation.native if task.images else self.protocol
            self.window.admit(protocol, task)
            self._notes.clear()
            ending = await self._play(protocol, task)
            if not planning:
                untouched = Patch(bench.paths, bench.tree)
                ending = await with_check_and_confidence(ending, conversation.checks, untouched)
        except (AgentError, ToolError) as failure:
            error = str(failure)
        except asyncio.CancelledError:
            ending = Ending("", "interrupted")
            raise
        finally:
            self._running = False
            bench.index.resume()
            self._tell_of_index()
            report = await _report_turn(ending, conversation.agent, bench.checkpoints, bench.paths)
            report = replace(report, session=self.id, error=error)
            conversation.emit(TurnEnded(report))
        return report

    def steer(self, text: str) -> bool:
        """Pass a message to the running turn, for the model's next step. False if no turn is running."""
        if self._running:
            self.history.unread.append(text)
            self.workbench.paths.secrets.spare(text)
        return self._running

    def take_unread(self) -> list[str]:
        """Take back the messages from `steer` that no step has sent, as when the turn ended first."""
        unread = list(self.history.unread)
        self.history.unread.clear()
        return unread

    def rewind(self, turn: int) -> None:
        """Take the conversation back to just before one of `turns`. Files are not touched."""
        log, todos = self._conversation.log, self.todos
        log.rewind(turn)
        self._conversation = self._wire(self.provider, log)
        self._notes.clear()
        if self.todos != todos:
            self._conversation.emit(TodosChanged(self.todos))

    def tell(self, note: str) -> None:
        """Give the model a note along with the next task. The oldest give way, so that the task always has room."""
        self._notes.append(note)
        budget = self.workbench.budget
        while self._notes[1:] and budget.tokens("".join(self._notes)) > budget.result:
            del self._notes[0]

    async def attach(self, path: str) -> str:
        """A file's text or a folder's listing, as the model would get it from a tool."""
        tool = "list_dir" if self.workbench.paths.readable(path).is_dir() else "read_file"
        return f"{path}:\n{await self._conversation.batches.dispatcher.look(tool, path)}"

    async def warm_up(self) -> None:
        self.workbench.index.start()
        with suppress(ContextOverflow):  # A resumed conversation may be too long. Its first turn compacts it.
            request = await asyncio.to_thread(masked_request, self.protocol.opening(), self.workbench.paths.secrets)
            await self.provider.warm_up(without_images(request))
        self._follow_window()

    async def compact(self) -> None:
        await self.window.compact(self.protocol)

    def clear(self) -> None:
        self._switch_to(ConversationLog(self.settings.project))

    def resume(self, conversation_id: str) -> None:
        """Leave this conversation for an earlier one."""
        self._switch_to(ConversationLog(self.settings.project, conversation_id))

    def _switch_to(self, log: ConversationLog) -> None:
        self._conversation.log.close()
        self._conversation = self._wire(self.provider, log)
        self._notes.clear()

    async def switch_model(self, name: str) -> None:
        settings = replace(self.settings, model=name, remember_model=True, think=self.provider.think)
        self.provider = await connect(settings)
        self.settings = settings
        self.resources.push_async_callback(self.provider.close)
        self._follow_window()
        self._conversation = self._wire(self.provider, self._conversation.log)

    async def close(self) -> None:
        if self._notes and self.history.steps:  # For whoever resumes the conversation.
            with suppress(AgentError):
                self.history.record(Step(prompt="\n\n".join(self._notes)))
        self._conversation.log.close()
        await self.resources.aclose()

    async def _play(self, protocol: TurnProtocol, task: Task) -> Ending:
        """Play the task, and go on for as long as a Stop hook sends the answer back."""
        agent = self._conversation.agent
        hooks = self._conversation.batches.dispatcher.hooks
        ending = await agent.play(protocol, task)
        rounds = 0
        while reason := await hooks.stop(ending.answer, was_sent_back=rounds > 0):
            agent.emit(Notice(f"A Stop hook objects: {reason}", warning=True))
            if ending.stop_reason != "answered":
                break
            if rounds == MAX_STOP_HOOK_ROUNDS:
                return replace(ending, stop_reason="stuck")
            rounds += 1
            agent.record(Step(prompt=f"The user's hook says that the work is not finished:\n{reason}"))
            later = await agent.play(protocol, Task(reason, planning=task.planning))
            ending = replace(later, check=later.check or ending.check)
        return ending

    def _visible(self, images: Sequence[Image]) -> tuple[Image, ...]:
        if images and not self.provider.model.vision:
            self._conversation.emit(no_vision(self.provider.model))
            return ()
        return tuple(images)

    def _follow_window(self) -> None:
        """The window steps down if the model does not fit in memory, which shows only once it is loaded."""
        self.workbench.budget.window = self.provider.model.window

    def _tell_of_index(self) -> None:
        told = self._index_notice
        self._index_notice = self.workbench.index.notice
        if self._index_notice not in ("", told):
            self._conversation.emit(Notice(self._index_notice))

    def _mode_note(self) -> tuple[str, ...]:
        """Return what the newest message must say of the mode, so that the system prompt never changes."""
        if self.workbench.guard.mode == "plan":
            return (PLAN_MODE,)
        was_planning = next((step.planning for step in reversed(self.history.steps) if step.task), False)
        return (PLAN_MODE_OVER,) if was_planning else ()


async def _report_turn(ending: Ending, agent: Agent, checkpoints: Checkpoints, paths: PathPolicy) -> TurnReport:
    """Make the report from what ran, and not from what the model says."""
    results = [result for step in agent.steps if not _is_trial(step) for result in step.results]
    # A check that nobody could approve is reported as not run. It does not leave the task unfinished.
    blocked = any(result.status == "blocked" for step in agent.steps if not step.hidden for result in step.results)
    try:  # The checkpoints also know what an interrupted call changed, and what was changed back.
        files = await checkpoints.end_turn()
    except AgentError:
        files = FileReport(changed=tuple(sorted({name for result in results for name in result.changed})))
    return TurnReport(
        ending.answer,
        "blocked" if blocked and ending.stop_reason == "answered" else ending.stop_reason,
        checkpoints=checkpoints.turn,
        files_changed=files.changed,
        files=files,
        commands=tuple(result.ran for result in results if result.ran),
        check=ending.check,
        confidence=(ending.confidence or _UNPROVEN) if files.changed else None,
        usage=agent.tracker.usage,
    )


def _is_trial(step: Step) -> bool:
    """Return whether a step ran on a throwaway copy, and so did nothing to the project."""
    return step.hidden and any(call.arguments.get("trial") for call in step.calls)
