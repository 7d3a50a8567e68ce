"""From what the user sent to a turn, alike in every front end: commands, skills, attached files and piped input."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from coding_agent.app import open_session
from coding_agent.core.errors import AgentError, ToolError
from coding_agent.core.events import Listener, Notice
from coding_agent.core.history import TurnReport
from coding_agent.core.messages import Image
from coding_agent.core.ports import Approver
from coding_agent.core.settings import Settings
from coding_agent.extensions.loading import NAME, PromptCommand, load_extensions
from coding_agent.frontends.tasks.logs import shorten_log
from coding_agent.guard.paths import PathPolicy
from coding_agent.session import Session
from coding_agent.tools.images import is_image, load_image, named_images
from coding_agent.tools.pages import fitting

CUSTOM = "custom:"  # Before a name, it means the user's own command even where one of ours has that name.
REVIEW_PURPOSE = "review uncommitted work or a branch, changing nothing"
_PAGE_FOOTER = re.compile(r"\[Lines (1-\d+ of \d+)\. For more[^\n]*\Z")
_SLASH = re.compile(rf"/({NAME.pattern}|)(?:\s+|$)(.*)", re.DOTALL)  # Not a path, such as /src/app.py.
_MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]{1,1000})"|(\S{1,250}))')


@dataclass(frozen=True)
class Submission:
    """One turn's input."""

    task: str
    attachments: tuple[str, ...] = ()
    images: tuple[Image, ...] = ()
    read_only: bool = False


def split_command(message: str) -> tuple[str, str] | None:
    """The name and the arguments, if the message has the form of a slash command."""
    return (match[1], match[2].strip()) if (match := _SLASH.fullmatch(message.strip())) else None


@asynccontextmanager
async def open_tasks(
    settings: Settings, listeners: Sequence[Listener], approver: Approver | None = None, resume: str | None = None
) -> AsyncIterator["TaskRunner"]:
    extensions = load_extensions(settings.project)
    async with await open_session(settings, listeners, approver, resume, extensions.skills) as session:
        runner = TaskRunner(session, extensions.commands, listeners)
        for problem in extensions.problems:
            runner.notify(problem, warning=True)
        yield runner


@dataclass(frozen=True)
class TaskRunner:
    session: Session
    commands: dict[str, PromptCommand]
    listeners: Sequence[Listener]

    async def prepare(self, message: str, unattended: bool = False) -> Submission:
        """`message` is the user's own words. If nobody is there to try again, a bad @path only earns a warning."""
        self._paths.secrets.spare(message)
        name, arguments = split_command(message) or ("", "")
        command = self.commands.get(name.removeprefix(CUSTOM))
        if name == "review":
            return await self._review(arguments)
        if command is None:
            submission = Submission(message)
        elif command.skill:
            submission = self._skill(command, arguments)
        else:
            submission = Submission(command.expand(arguments) or message)
        attached = []
        for path in mentioned_paths(submission.task, self._paths.root):
            try:
                attached.append(await self._attach(path))
            except ToolError as error:
                if not unattended:
                    raise AgentError(f"Nothing was sent, since @{path} cannot be attached: {error}") from error
                self.notify(f"@{path} was not attached: {error}", warning=True)
        images = self._images(message, "\n".join([submission.task, *submission.attachments]))
        task = self._paths.secrets.mask(submission.task)
        return Submission(task, (*submission.attachments, *attached), images)

    def fit(self, text: str, beside: Submission, title: str) -> str:
        """Text of any length, such as a log, cut down to leave the model room to work."""
        room = self._room(beside)
        text = self._paths.secrets.mask(text)
        if len(text.encode()) <= room * 3 // 4:
            return text
        shortened = shorten_log(text, room // 2)
        self.notify(f"{title} was shortened from {len(text):,} to {len(shortened):,} characters to fit the window.")
        return shortened

    async def run(self, submission: Submission) -> TurnReport:
        guard = self.session.workbench.guard
        play = partial(self.session.run, submission.task, submission.attachments, submission.images)
        if not submission.read_only:
            return await play()
        mode, guard.mode = guard.mode, "plan"
        try:
            return await play()
        finally:
            if guard.mode == "plan":  # Else the user has chosen another meanwhile.
                guard.mode = mode

    def notify(self, text: str, warning: bool = False) -> None:
        for listener in self.listeners:
            listener(Notice(text, warning))

    @property
    def _paths(self) -> PathPolicy:
        return self.session.workbench.paths

    async def _review(self, branch: str) -> Submission:
        from coding_agent.frontends.tasks.review import REVIEW_TASK, gather_changes

        room = self._room(Submission(REVIEW_TASK)) // 2
        changes = await asyncio.to_thread(gather_changes, self.session.workbench, branch, room)
        self.notify(changes.describe(), warning=bool(changes.cut))
        return Submission(REVIEW_TASK.format(subject=changes.subject), (changes.diff,), read_only=True)

    def _skill(self, command: PromptCommand, arguments: str) -> Submission:
        assert command.skill
        name, folder = command.skill.name, command.skill.folder
        task = f"Use the {name} skill: {arguments}" if arguments else f"Use the {name} skill."
        lines = command.expand(arguments).split("\n")
        shown = fitting(lines, self._room(Submission(task)) * 2 // 3)
        if len(shown) < len(lines):
            self.notify(f"Only {len(shown)} of the skill's {len(lines)} lines fit the window. Raise --context.", True)
            shown.append(f"[For the rest, call the skill tool with start_line={len(shown) + 2}.]")
        return Submission(task, ("\n".join([f"The {name} skill, whose files are in {folder}:", *shown]),))

    async def _attach(self, path: str) -> str:
        attachment = await self.session.attach(path)
        page = _PAGE_FOOTER.search(attachment)
        self.notify(f"Attached {path}, lines {page[1]}" if page else f"Attached {path}")
        return self._paths.secrets.mask(attachment)

    def _images(self, message: str, expanded: str) -> tuple[Image, ...]:
        """Load the images that a message names.

        The user may name an image anywhere, a command file only one in the project. A bad one stops nothing.
        """
        typed = list(named_images(message, self._paths.root))
        images = []
        for path in dict.fromkeys([*typed, *named_images(expanded, self._paths.root)]):
            try:
                images.append(load_image(path if path in typed else self._paths.readable(path)))
            except ToolError as error:
                self.notify(f"An image was not attached: {error}", warning=True)
        return tuple(images)

    def _room(self, beside: Submission) -> int:
        """The bytes that the window has left once it holds the fixed prompt, the submission and a reply."""
        session, budget = self.session, self.session.workbench.budget
        used = session.window.usage(session.protocol)
        taken = used["system prompt"] + used["tools"] + budget.tokens("".join([beside.task, *beside.attachments]))
        return budget.size(max(budget.window - budget.reply - taken, 0))


def mentioned_paths(message: str, root: Path) -> list[str]:
    """Return the @paths in a message.

    Only what exists is a path: @property and @types/node are just words. Images travel another way.
    """
    found = []
    for quoted, bare in _MENTION.findall(message):
        spellings = [quoted] if quoted else [bare, bare.rstrip(".,;:!?)")]
        found += [path for path in spellings if path and os.path.lexists(root / path)][:1]
    return [path for path in dict.fromkeys(found) if not is_image(Path(path))]
