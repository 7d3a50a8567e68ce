"""Showing exactly what is about to happen, and getting the user's word on it."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rich.text import Text

from coding_agent.core.actions import Approval, Command, Edit, ExternalCall, Fetch, Question
from coding_agent.frontends.record import describe_always, describe_reason, is_ordinary_edit
from coding_agent.frontends.terminal.display.printer import TurnPrinter
from coding_agent.frontends.terminal.display.scrollback import Scrollback, literal
from coding_agent.frontends.terminal.display.status import Status
from coding_agent.frontends.terminal.input.questions import Questions
from coding_agent.guard.paths import PathPolicy

_NO = re.compile(r"no?(?:[\s,:.]+(.*))?", re.IGNORECASE | re.DOTALL)


@dataclass
class TerminalApprover:
    scrollback: Scrollback
    printer: TurnPrinter
    questions: Questions
    status: Status
    paths: PathPolicy
    allow_edits: Callable[[], None]

    async def confirm(self, question: str) -> bool:
        return await self.questions.confirm(question)

    async def choose(self, question: str, options: Sequence[str]) -> int | None:
        chosen = await self.questions.choose(question, options)
        if chosen is not None:
            self.scrollback.say(f"{question} {options[chosen]}", "dim")
        return chosen

    async def approve(self, question: Question) -> Approval:
        self._show(question)
        always = describe_always(question)
        choices = ["y once", *([f"a always ({always})"] if always else []), "n no", "n REASON"]
        prompt = f"{_title(question)} Type, then Enter:\n{' · '.join(choices)}"
        approval = None
        while approval is None:
            approval = _understand(await self.questions.ask(prompt), always)
        self.status.begin_step()  # The wait for an answer is no part of the step.
        if is_ordinary_edit(question) and approval.answer == "always":
            self.allow_edits()
        return approval

    def _show(self, question: Question) -> None:
        self.scrollback.gap()
        match question.action:
            case Edit(changes):
                self.printer.print_proposal(question.diff, [self.paths.display(change.path) for change in changes])
            case Command(text, background=background, folder=folder):
                self.scrollback.verbatim(Text.assemble(("$ ", "dim"), literal(text, "bold")))
                if folder:
                    self.scrollback.say(f"It runs in {self.paths.display(folder)}/.", "bold")
                if background:
                    self.scrollback.say("It keeps running in the background.", "dim")
            case Fetch(url):
                self.scrollback.verbatim(literal(url, "bold"))
            case ExternalCall(server, tool, arguments):
                self.scrollback.say(f"{tool} on the MCP server {server}", "bold")
                self.scrollback.verbatim(literal(json.dumps(arguments, indent=2, ensure_ascii=False)))
        if reason := describe_reason(question):
            self.scrollback.say(reason, "yellow")
        self.scrollback.gap()


def _title(question: Question) -> str:
    if isinstance(question.action, Edit):
        files = len(question.action.changes)
        return "Apply this edit?" if files == 1 else f"Apply this edit to {files} files?"
    return "Run it outside the sandbox?" if question.verdict.outside else "Allow it?"


def _understand(answer: str, always: str) -> Approval | None:
    if answer.lower() in ("y", "yes"):
        return Approval("once")
    if always and answer.lower() in ("a", "always"):
        return Approval("always")
    return Approval("no", no[1] or "") if (no := _NO.fullmatch(answer)) else None
