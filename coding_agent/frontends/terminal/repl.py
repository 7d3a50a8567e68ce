"""Putting the REPL's parts together, and passing each message to the one that handles it."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from prompt_toolkit.application import Application, get_app
from prompt_toolkit.buffer import Buffer
from rich.text import Text

from coding_agent.agent.choice import mentions_bench
from coding_agent.code.grammars import language_of
from coding_agent.core.events import Event, StepRecorded
from coding_agent.core.settings import Settings
from coding_agent.frontends.error_boundary import explain
from coding_agent.frontends.modes import Modes
from coding_agent.frontends.plain import PlainUI
from coding_agent.frontends.resuming import Resume
from coding_agent.frontends.signals import run_until_signalled
from coding_agent.frontends.tasks.runner import open_tasks, split_command
from coding_agent.frontends.terminal.approvals import TerminalApprover
from coding_agent.frontends.terminal.commands.base import Context
from coding_agent.frontends.terminal.commands.registry import all_commands, run_slash_command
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
from coding_agent.frontends.terminal.transcript import show_transcript
from coding_agent.frontends.terminal.turns import Turns
from coding_agent.frontends.terminal.warmup import WarmUp
from coding_agent.guard.paths import PathPolicy
from coding_agent.setup import ready_model
from coding_agent.storage.conversations import list_conversations
from coding_agent.workspace.ignores import entries

KEYS = "/help lists commands · @ attaches a file · Shift-Tab changes the mode"


def run_repl(settings: Settings, resume: Resume, task: str = "") -> int:
    async def main() -> int:
        opening = [task] if task else []
        if resume.wanted == "" and list_conversations(settings.project):
            conversation, opening = None, ["/resume", *opening]
        else:
            conversation = await resume.choose(settings.project)
        async with ready_model(settings, PlainUI()) as ready:
            await converse(ready, conversation, opening)
        return 0

    return run_until_signalled(main())


async def converse(settings: Settings, resume: str | None, opening: Sequence[str] = ()) -> None:
    """`opening` holds messages to take up as if the user had just typed them."""
    scrollback, status = Scrollback(), Status()
    draft = Buffer(history=MessageHistory(settings.project), complete_while_typing=True)
    printer = TurnPrinter(scrollback)
    questions = Questions(scrollback, draft)

    def allow_edits() -> None:
        session.workbench.guard.mode = "edit"

    def steer(message: str) -> None:
        if not session.steer(message):
            inbox.put(message)

    def measure(event: Event) -> None:
        if isinstance(event, StepRecorded):
            status.measure(session)

    print_title(scrollback, settings.project)
    paths = PathPolicy(settings.project)
    approver = TerminalApprover(scrollback, printer.calls, questions, status, paths, allow_edits, steer)
    async with open_tasks(settings, [status, printer, approver, measure], approver, resume) as runner:
        session = runner.session
        commands = all_commands(runner.commands)
        printer.calls.watcher.workbench = session.workbench
        if mentions_bench(session.provider.model):
            scrollback.say("`coding-agent bench` measures a model, and picks how to drive it.", "dim")
        if resume:
            printer.print_conversation(session.history.steps, session.todos)
        elif not opening:
            print_suggestion(scrollback, settings.project)
        modes = Modes(session.workbench, questions.confirm)
        warm_up = WarmUp(session, status, scrollback)
        draft.completer = MessageCompleter(commands, session.workbench.tree, settings.project)
        inbox = Inbox(session)
        turns = Turns(runner, scrollback, inbox)
        context = Context(session, scrollback, printer, questions, turns, modes, warm_up, draft, commands)
        keyboard = Keyboard(draft, inbox, modes.cycle, lambda: show_transcript(scrollback, printer.unprinted()))
        repl = Repl(context, status, inbox)
        inbox.run_aside = repl.run_aside
        questions.take_command = repl.take_command
        for message in opening:
            inbox.put(message)
        await repl.run(Screen(session, scrollback, printer, status, questions, keyboard).application())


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

    def take_command(self, message: str) -> bool:
        """Run or queue a command that was typed at a question, and return whether the message is one."""
        name, _ = split_command(message) or ("", "")
        command = self.context.commands.get(f"/{name}")
        if command is None:
            return False
        if not command.any_time:
            self.context.scrollback.say(f"/{name} waits for the work in hand to end. Esc stops that.", "dim")
        self.inbox.put(message)
        return True

    def run_aside(self, message: str) -> bool:
        """Start a command that need not wait for the turn to end, and return whether the message is one."""
        name, argument = split_command(message) or ("", "")
        command = self.context.commands.get(f"/{name}")
        if command is None or not command.any_time:
            return False
        self.context.printer.print_message(message)
        get_app().create_background_task(self._run_aside(f"/{name}", argument))
        return True

    async def _run_aside(self, name: str, argument: str) -> None:
        try:
            await run_slash_command(self.context, name, argument)
        except Exception as error:
            self.context.scrollback.say(explain(error), "red")
        self.context.scrollback.gap()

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
            self.context.questions.bell.turn_ended(self.status.elapsed)
            self._rest()

    def _starts_with_path(self, name: str) -> bool:
        """Return whether a line's first word is a path and no command, as in "/app.py is slow"."""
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


def print_title(scrollback: Scrollback, project: Path) -> None:
    place = "~" / project.relative_to(Path.home()) if project.is_relative_to(Path.home()) else project
    scrollback.print(Text.assemble(("coding-agent", "bold"), literal(f" in {place}", "dim")))
    scrollback.say(KEYS, "dim")


def print_suggestion(scrollback: Scrollback, project: Path) -> None:
    scrollback.gap()
    scrollback.print(Text.assemble("Describe a change, or ask a question. Try: ", literal(suggest(project), "cyan")))


def suggest(project: Path) -> str:
    """A task that suits the project and changes nothing in it. Only its top is looked at, to start at once."""
    visible = [entry.name for entry in entries(str(project)) if not entry.name.startswith(".")]
    if not visible:
        return "write a script that counts words"
    sources = [name for name in visible if language_of(name) and not name.startswith(("test", "conftest", "setup"))]
    sources = [name for name in sources if name.count(".") == 1]  # Not vite.config.js.
    return f"what does {sources[0]} do?" if sources else "what does this project do?"
