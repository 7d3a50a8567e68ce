"""Putting the REPL's parts together, and passing each message to the one that handles it."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from rich.text import Text

from coding_agent.agent.choice import mentions_bench
from coding_agent.core.events import Event, StepRecorded
from coding_agent.core.settings import Settings
from coding_agent.frontends.failures import explain
from coding_agent.frontends.modes import Modes
from coding_agent.frontends.tasks import open_tasks, split_command
from coding_agent.frontends.terminal.approvals import TerminalApprover
from coding_agent.frontends.terminal.commands import all_commands, run_slash_command
from coding_agent.frontends.terminal.commands.base import Context
from coding_agent.frontends.terminal.commands.shell import run_shell_command
from coding_agent.frontends.terminal.display.printer import TurnPrinter
from coding_agent.frontends.terminal.display.scrollback import Scrollback, literal
from coding_agent.frontends.terminal.display.status import FRAME_SECONDS, Status
from coding_agent.frontends.terminal.input.completion import MessageCompleter
from coding_agent.frontends.terminal.input.inbox import Inbox
from coding_agent.frontends.terminal.input.keys import Keyboard
from coding_agent.frontends.terminal.input.questions import Questions
from coding_agent.frontends.terminal.input.recall import MessageHistory
from coding_agent.frontends.terminal.screen import Screen
from coding_agent.frontends.terminal.turns import Turns
from coding_agent.frontends.terminal.warmup import WarmUp
from coding_agent.guard.paths import PathPolicy


async def converse(settings: Settings, resume: str | None) -> None:
    scrollback, status = Scrollback(), Status()
    draft = Buffer(history=MessageHistory(settings.project), complete_while_typing=True)
    printer, questions = TurnPrinter(scrollback), Questions(scrollback, draft)

    def allow_edits() -> None:
        session.workbench.guard.mode = "edit"

    def measure(event: Event) -> None:
        if isinstance(event, StepRecorded):
            status.measure(session)

    scrollback.print(Text.assemble(("coding-agent", "bold"), literal(f" in {_short(settings.project)} · /help", "dim")))
    approver = TerminalApprover(scrollback, printer, questions, status, PathPolicy(settings.project), allow_edits)
    async with open_tasks(settings, [status, printer, measure], approver, resume) as runner:
        session, commands = runner.session, all_commands(runner.commands)
        if mentions_bench(session.provider.model):
            scrollback.say("`coding-agent bench` measures a model, and picks how to drive it.", "dim")
        printer.print_last_turn(session.history.steps)
        if any(todo.status != "completed" for todo in session.todos):
            printer.print_todos(session.todos)
        modes, warm_up = Modes(session.workbench, questions.confirm), WarmUp(session, status, scrollback)
        draft.completer = MessageCompleter(commands, session.workbench.tree)
        inbox = Inbox(session)
        turns = Turns(runner, scrollback, inbox)
        context = Context(session, scrollback, printer, questions, turns, modes, warm_up, draft, commands)
        screen = Screen(session, scrollback, printer, status, questions, Keyboard(draft, inbox, modes.cycle))
        await Repl(context, status, inbox).run(screen.application())


@dataclass
class Repl:
    context: Context
    status: Status
    inbox: Inbox

    async def run(self, application: Application[None]) -> None:
        def start() -> None:
            # The application cancels these, and waits for them, when it ends.
            application.create_background_task(self._serve())
            application.create_background_task(self._keep_time())

        self._rest()
        await self.context.warm_up.start()
        try:
            with suppress(EOFError):  # The terminal has gone.
                await application.run_async(start, set_exception_handler=False)
        finally:
            await self.context.warm_up.stop()
            self.context.scrollback.flush()

    async def _serve(self) -> None:
        await self.inbox.carry_out(self.context.modes.choose(self.context.session.settings.mode))
        await self.inbox.serve(self._handle)

    async def _handle(self, message: str) -> None:
        self.context.printer.print_message(message)
        self.status.begin()
        try:
            if message.startswith("!"):
                await run_shell_command(self.context, message)
            elif (command := split_command(message)) and not self._starts_with_path(command[0]):
                await run_slash_command(self.context, f"/{command[0]}", command[1])
            else:
                await self.context.turns.reply(message)
        except asyncio.CancelledError:
            self.context.scrollback.say("Interrupted.", "yellow")
            raise
        except Exception as error:
            self.context.scrollback.say(explain(error), "red")
        finally:
            self._rest()

    def _starts_with_path(self, name: str) -> bool:
        """As in "/app.py is slow"."""
        return "." in name and f"/{name}" not in self.context.commands

    def _rest(self) -> None:
        self.status.doing = ""
        self.status.measure(self.context.session)
        self.context.scrollback.gap()
        self.context.scrollback.redraw()

    async def _keep_time(self) -> None:
        while True:
            await asyncio.sleep(FRAME_SECONDS)
            if self.status.doing:
                self.context.scrollback.redraw()


def _short(project: Path) -> Path:
    return "~" / project.relative_to(Path.home()) if project.is_relative_to(Path.home()) else project
