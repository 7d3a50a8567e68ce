"""Showing exactly what is about to happen, and getting the user's word on it."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from coding_agent.core.actions import Approval, Command, Edit, ExternalCall, Fetch, Question
from coding_agent.core.events import Event, TurnEnded
from coding_agent.frontends.record import describe_always, describe_reason, is_ordinary_edit
from coding_agent.frontends.terminal.display.calls import CallPrinter
from coding_agent.frontends.terminal.display.scrollback import Scrollback, literal
from coding_agent.frontends.terminal.display.status import Status
from coding_agent.frontends.terminal.input.menu import Menu
from coding_agent.frontends.terminal.input.questions import Questions
from coding_agent.frontends.text import count
from coding_agent.guard.effects import Effects
from coding_agent.guard.paths import PathPolicy

FILES_NAMED = 4
HINT = ", a letter, or say what to do instead"
_OWNERS = {"model": "the model's command", "user": "your check command", "discovered": "the project's tests"}
_ANSWERS = {"yes": "y", "always": "a", "no": "n"}
_NO_BEFORE_REASON = re.compile(r"(?:n\s|no?\s*[,:.])\s*", re.IGNORECASE)  # Not in "no tests, please".
_CHECKER = re.compile(r"\b(mypy|pyright|tsc|flake8|pylint|eslint|lint|typecheck|check|vet|clippy)\b")


@dataclass
class TerminalApprover:
    scrollback: Scrollback
    calls: CallPrinter
    questions: Questions
    status: Status
    paths: PathPolicy
    allow_edits: Callable[[], None]
    steer: Callable[[str], object]  # Takes words for the model that answer no question.
    _checks_allowed: set[tuple[str, Path | None]] = field(default_factory=set)  # Until the turn ends.

    def __call__(self, event: Event) -> None:
        if isinstance(event, TurnEnded):
            self._checks_allowed.clear()

    async def confirm(self, question: str) -> bool:
        return await self.questions.confirm(question, self.steer)

    async def choose(self, question: str, options: Sequence[str]) -> int | None:
        chosen = await self.questions.choose(question, options, pass_on=self.steer)
        if chosen is not None:
            self.scrollback.say(f"{question} {options[chosen]}", "dim")
        return chosen

    async def approve(self, question: Question) -> Approval:
        check = self._as_check(question)
        if check in self._checks_allowed:
            return Approval("once")
        self._show(question)
        approval = await self._ask(question, is_check=check is not None)
        self.status.begin_step()  # The wait for an answer is no part of the step.
        if isinstance(question.action, Edit):
            self.status.doing = "applying the edit"
        if check and approval.answer != "no":
            self._checks_allowed.add(check)
        if is_ordinary_edit(question) and approval.answer == "always":
            self.allow_edits()
        return approval

    def _as_check(self, question: Question) -> tuple[str, Path | None] | None:
        """What identifies a command that only tests or lints. One that leaves the sandbox always asks."""
        command = question.action
        if not isinstance(command, Command) or command.background or question.verdict.outside:
            return None
        effects = Effects(self.paths).of(command, sandboxed=True)
        if any(effect.warning for effect in effects):
            return None
        identity = (command.text, command.folder)
        only_checks = all(effect.runs_tests or _CHECKER.search(" ".join(effect.words[:3])) for effect in effects)
        if command.source != "model" or identity in self._checks_allowed or (effects and only_checks):
            return identity
        return None

    def _show(self, question: Question) -> None:
        self.calls.print_output_so_far()
        self.scrollback.gap()
        match question.action:
            case Edit() as edit:
                self.calls.print_proposal(question.diff, self._names(edit))
            case Command(text, background=background, folder=folder):
                self.calls.print_command(text)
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

    async def _ask(self, question: Question, is_check: bool) -> Approval:
        options = {"y": "Yes, and again in this turn" if is_check else "Yes"}
        if always := describe_always(question):
            options["a"] = f"Always allow {always}"
        if isinstance(question.action, Edit) and len(question.action.changes) > 1:
            options["f"] = "Choose file by file"
        options["n"] = "No"
        is_routine = not describe_reason(question)  # Else Enter alone must not be enough.
        key, reason = await self._answer(self._title(question), Menu(options, 0 if is_routine else None, HINT))
        if key == "f" and isinstance(question.action, Edit):
            return await self._ask_for_each_file(question.action)
        if key == "n":
            return Approval("no", reason)
        return Approval("always" if key == "a" else "once")

    async def _ask_for_each_file(self, edit: Edit) -> Approval:
        declined, reasons = [], []
        for number, (name, change) in enumerate(zip(self._names(edit), edit.changes, strict=True), 1):
            title = f"{'Delete' if change.deletes else 'Change'} {name}? ({number} of {len(edit.changes)})"
            key, reason = await self._answer(title, Menu({"y": "Yes", "n": "No"}, 0, HINT))
            if key == "n":
                declined.append(change.path)
                reasons.append(reason)
        return Approval("once", "; ".join(filter(None, reasons)), tuple(declined))

    async def _answer(self, title: str, menu: Menu) -> tuple[str, str]:
        """Return the key of an option, and a reason. Words that name no option are a no, and its reason."""
        while True:
            typed = await self.questions.pick(title, menu)
            word = typed.lower().rstrip(".!")
            key = _ANSWERS.get(word, word)
            if key in menu.options:
                return key, ""
            if len(key) > 1:  # One other letter is a mistake.
                opening = _NO_BEFORE_REASON.match(typed)
                return "n", typed[opening.end() :] if opening else typed

    def _title(self, question: Question) -> str:
        match question.action:
            case Edit() as edit:
                return f"Apply this edit to {_listed(self._names(edit))}?"
            case Command(source=source):
                place = " outside the sandbox" if question.verdict.outside else ""
                purpose = ", to check the agent's edits" if source == "discovered" else ""
                return f"Run {_OWNERS[source]}{place}{purpose}?"
            case ExternalCall(tool=tool):
                return f"Let the model call {tool}?"
            case Fetch():
                return "Let the model read this page?"
            case _:
                return "Allow it?"

    def _names(self, edit: Edit) -> list[str]:
        return [self.paths.display(change.path) for change in edit.changes]


def _listed(names: list[str]) -> str:
    if len(names) > FILES_NAMED + 1:
        names = [*names[:FILES_NAMED], count(len(names) - FILES_NAMED, "more file")]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
