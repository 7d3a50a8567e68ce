"""One of the editor's conversations."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from typing import Self

import acp
from acp import schema

from coding_agent.core.errors import AgentError, UsageError
from coding_agent.core.settings import Mode, Settings
from coding_agent.frontends.acp.outbox import Outbox
from coding_agent.frontends.acp.permissions import EditorApprover
from coding_agent.frontends.acp.prompts import ContentBlock, message_of, submission_of
from coding_agent.frontends.acp.updates import UpdateWriter
from coding_agent.frontends.modes import Modes
from coding_agent.frontends.plain import PlainUI
from coding_agent.frontends.record import MODE_MEANINGS
from coding_agent.frontends.restoring import Restoring
from coding_agent.frontends.signals import cancel_once
from coding_agent.frontends.tasks.runner import CUSTOM, REVIEW_PURPOSE, TaskRunner, open_tasks
from coding_agent.frontends.text import one_line
from coding_agent.setup import ready_model

COMMANDS = {
    "review": (REVIEW_PURPOSE, "[BRANCH]"),
    "undo": ("take back the last turn's changes", ""),
    "redo": ("bring back what was undone", ""),
    "compact": ("shorten the conversation", ""),
}


ConfigOption = schema.SessionConfigOptionSelect | schema.SessionConfigOptionBoolean


class NeedsSetup(AgentError):
    """There is no server or no model yet, and set-up needs a terminal to ask in."""


@dataclass
class EditorThread:
    id: str
    runner: TaskRunner
    outbox: Outbox
    writer: UpdateWriter
    approver: EditorApprover
    resources: AsyncExitStack
    _modes: Modes
    _models: list[str] = field(default_factory=list)
    _next_model: str = ""  # Chosen during a turn, for the one after it.
    _prompts: set[asyncio.Task[schema.PromptResponse]] = field(default_factory=set)
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    @classmethod
    async def open(cls, client: acp.Client, settings: Settings, resume: str | None, warnings: Sequence[str]) -> Self:
        outbox = Outbox(client)
        writer = UpdateWriter(outbox, settings.project)
        approver = EditorApprover(outbox, writer)
        for warning in warnings:
            writer.say(warning)
        async with AsyncExitStack() as stack:
            stack.callback(outbox.close)
            try:
                settings = await stack.enter_async_context(ready_model(settings, PlainUI()))
            except UsageError:
                raise
            except AgentError as error:
                raise NeedsSetup(str(error)) from error
            runner = await stack.enter_async_context(open_tasks(settings, [writer], approver, resume))
            modes = Modes(runner.session.workbench, approver.confirm)
            thread = cls(resume or runner.session.id, runner, outbox, writer, approver, stack.pop_all(), modes)
        writer.turn_edits = lambda: runner.session.workbench.checkpoints.edits
        approver.allow_edits = lambda: thread.set_mode("edit")
        thread._tell_if_remote()
        with suppress(AgentError):  # Not every server lists its models.
            thread._models = await runner.session.provider.list_models()
        outbox.put(thread._commands())
        return thread

    def modes(self) -> schema.SessionModeState:
        modes = [schema.SessionMode(id=mode, name=mode.title(), description=why) for mode, why in MODE_MEANINGS.items()]
        return schema.SessionModeState(current_mode_id=self._mode, available_modes=modes)

    def options(self) -> list[ConfigOption]:
        """The editor's pickers. Editors that know these ignore `modes`."""
        model = self._next_model or self.runner.session.provider.model.name
        modes = [
            schema.SessionConfigSelectOption(value=mode, name=mode.title(), description=why)
            for mode, why in MODE_MEANINGS.items()
        ]
        names = dict.fromkeys([*self._models, model])
        models = [schema.SessionConfigSelectOption(value=name, name=name) for name in names]
        select = schema.SessionConfigOptionSelect
        return [
            select(id="mode", name="Mode", category="mode", current_value=self._mode, options=modes),
            select(id="model", name="Model", category="model", current_value=model, options=models),
        ]

    async def set_option(self, option: str, value: str) -> None:
        if option == "mode":
            self.set_mode(value)
        elif option == "model":
            self._next_model = value
            if not self._turn.locked():
                async with self._turn:
                    await self._switch_model()
        else:
            raise UsageError(f"There is no option {option!r}. The options are mode and model.")

    def set_mode(self, name: str) -> None:
        """Auto mode without a sandbox waits for a yes, which the next prompt asks for."""
        if not (mode := next((mode for mode in MODE_MEANINGS if mode == name), None)):
            raise UsageError(f"There is no mode {name!r}. The modes are {', '.join(MODE_MEANINGS)}.")
        if mode == "auto" and self._turn.locked() and self._modes.auto_needs_consent:
            raise UsageError("There is no sandbox, so choose auto mode between turns.")
        self.runner.session.workbench.guard.mode = mode
        self.outbox.put(schema.CurrentModeUpdate(current_mode_id=mode))
        self.outbox.put(schema.ConfigOptionUpdate(config_options=self.options()))

    async def replay(self) -> None:
        session = self.runner.session
        self.writer.replay(session.history.steps)
        if session.todos:
            self.writer.show_todos(session.todos)
        await self.outbox.drain()

    async def prompt(self, blocks: Sequence[ContentBlock]) -> schema.PromptResponse:
        """Take one turn. Every update of the turn is sent before its response, also after a cancel."""
        task = asyncio.create_task(self._take_turn(blocks))
        self._prompts.add(task)
        try:
            await asyncio.wait([task])
        finally:
            cancel_once(task)
            await asyncio.wait([task])
            self._prompts.discard(task)
        session = self.runner.session
        used = sum(session.window.usage(session.protocol).values())
        self.outbox.put(schema.UsageUpdate(used=used, size=session.provider.model.window))
        await self.outbox.drain()
        return schema.PromptResponse(stop_reason="cancelled") if task.cancelled() else task.result()

    def cancel(self) -> None:
        for task in self._prompts:
            cancel_once(task)

    async def close(self) -> None:
        self.cancel()
        if self._prompts:
            await asyncio.wait(self._prompts)
        await self.resources.aclose()

    @property
    def _mode(self) -> Mode:
        return self.runner.session.workbench.guard.mode

    async def _take_turn(self, blocks: Sequence[ContentBlock]) -> schema.PromptResponse:
        session = self.runner.session
        async with self._turn:
            self.writer.end_message()
            await self._switch_model()
            match message_of(blocks, session.workbench.paths):
                case "/undo":
                    await Restoring(session, self.writer.say, self.approver.confirm).undo()
                case "/redo":
                    await Restoring(session, self.writer.say, self.approver.confirm).redo()
                case "/compact":
                    await session.compact()
                case _:
                    if self._mode == "auto" and self._modes.auto_needs_consent:
                        await self._modes.choose("auto")
                        self.set_mode(self._mode)
                    report = await self.runner.run(await submission_of(blocks, self.runner))
                    if report.error:
                        raise AgentError(report.error)
                    if report.stop_reason == "step_limit":
                        return schema.PromptResponse(stop_reason="max_turn_requests")
        return schema.PromptResponse(stop_reason="end_turn")

    async def _switch_model(self) -> None:
        name, self._next_model = self._next_model, ""
        if name in ("", self.runner.session.provider.model.name):
            return
        try:
            await self.runner.session.switch_model(name)
        finally:
            self.outbox.put(schema.ConfigOptionUpdate(config_options=self.options()))
        self._tell_if_remote()

    def _tell_if_remote(self) -> None:
        model = self.runner.session.provider.model
        if model.remote:
            self.writer.say(f"{model.name} is not local: your code leaves this machine.")

    def _commands(self) -> schema.AvailableCommandsUpdate:
        offered = dict(COMMANDS)
        for name, command in self.runner.commands.items():
            typed = CUSTOM + name if name in COMMANDS else name
            offered[typed] = (one_line(command.description, 200), command.hint or "[TEXT]")
        commands = [
            schema.AvailableCommand(
                name=name,
                description=purpose,
                input=schema.AvailableCommandInput(schema.UnstructuredCommandInput(hint=hint)) if hint else None,
            )
            for name, (purpose, hint) in offered.items()
        ]
        return schema.AvailableCommandsUpdate(available_commands=commands)
