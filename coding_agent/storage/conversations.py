"""Saved conversations: one private, append-only file of JSON lines for each."""

import fcntl
import json
import os
import secrets
import shutil
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from io import FileIO
from pathlib import Path

from coding_agent.core.errors import AgentError, UsageError
from coding_agent.core.events import CallFinished, CallStarted, Compacted, Event, StepRecorded, TurnEnded
from coding_agent.core.history import Step
from coding_agent.core.messages import Json
from coding_agent.storage.moves import is_gone, read_identity
from coding_agent.storage.places import project_dir
from coding_agent.storage.records import dump_call, dump_result, dump_step, load_step
from coding_agent.storage.replay import DAMAGED, VERSION, Timeline, TurnStart, replay

ID_LENGTH = 8


@dataclass(frozen=True)
class Summary:
    id: str
    started: datetime
    updated: datetime
    first_task: str
    turns: int


class ConversationLog:
    """A listener that saves a conversation. Resuming one that another agent has open goes on in a copy."""

    def __init__(self, project: Path, resume: str | None = None) -> None:
        self.id = secrets.token_hex(ID_LENGTH // 2)
        self._timeline = Timeline()
        self._project = project
        self._file: FileIO | None = None
        self._unwritten = b""  # What must precede the first record. A conversation without a task leaves no file.
        if resume is not None:
            self._resume(find_conversation(project, resume))
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        self._unwritten += _line({"type": "opened", "version": VERSION, "time": now, "project": str(project)})

    @property
    def steps(self) -> list[Step]:
        return self._timeline.steps

    @property
    def turns(self) -> list[TurnStart]:
        """The user's messages, oldest first, compacted ones included."""
        return self._timeline.turns

    def rewind(self, turn: int) -> None:
        """Go back to just before one of `turns`. The file keeps what came after."""
        self._timeline.steps = list(self._timeline.turns[turn].steps)
        del self._timeline.turns[turn:]
        steps = [dump_step(step) for step in self.steps]
        self._append({"type": "compacted", "steps": steps, "turns": len(self._timeline.turns)})

    def __call__(self, event: Event) -> None:
        match event:
            case StepRecorded(step):
                self._timeline.add(step)
                self._append({"type": "step", **dump_step(step)})
            case CallStarted(call):
                self._append({"type": "call", **dump_call(call)})
            case CallFinished(call, result):
                brief = replace(result, images=(), diff="")  # The step has these, unless the agent is killed first.
                self._append({"type": "result", "id": call.id, **dump_result(brief)})
            case Compacted(steps):
                self._timeline.steps = list(steps)
                self._append({"type": "compacted", "steps": [dump_step(step) for step in steps]})
            case TurnEnded(report) if self._file:
                self._timeline.end_turn(report.checkpoints)
                with suppress(AgentError, OSError):  # The disk may be full, and not every file system can sync.
                    self._append({"type": "ended", "checkpoints": report.checkpoints})
                    os.fsync(self._file.fileno())

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def _resume(self, path: Path) -> None:
        try:
            self._file = _open_alone(path)
            content = path.read_bytes()
            self._timeline = replay(path, content)
        except OSError as error:
            self.close()
            raise AgentError(f"Cannot open the conversation in {path}: {error.strerror}.") from error
        except AgentError:
            self.close()
            raise
        if self._file:
            self.id = path.stem
        else:
            self._unwritten = content
        self._unwritten += b"" if content.endswith(b"\n") else b"\n"

    def _append(self, record: Json) -> None:
        """A record that the disk refuses is kept, and goes out with the next one."""
        self._unwritten += _line(record)
        try:
            if not self._file:
                _folder(self._project).mkdir(mode=0o700, exist_ok=True)
                self._file = _open_alone(_folder(self._project) / f"{self.id}.jsonl")
            while self._file and self._unwritten:
                self._unwritten = self._unwritten[self._file.write(self._unwritten) :]
        except OSError as error:
            raise AgentError(f"Cannot save the conversation ({error}). Free some space there and go on.") from error


def list_conversations(project: Path) -> list[Summary]:
    """The project's conversations, the one last used first."""
    summaries = filter(None, map(_summarise, _folder(project).glob("*.jsonl")))
    return sorted(summaries, key=lambda summary: summary.updated, reverse=True)


def leave_note(project: Path, task: str, note: str) -> None:
    """Add a note for the model to the last conversation, if that held the task and no agent has it open."""
    for last in list_conversations(project)[:1]:
        with closing(ConversationLog(project, last.id)) as log:
            if log.id == last.id and any(step.task == task for step in log.steps):
                log(StepRecorded(Step(prompt=note)))


def _summarise(path: Path) -> Summary | None:
    tasks, times = [], []
    with suppress(OSError), path.open("rb") as lines:
        for line in lines:
            with suppress(*DAMAGED):
                # Most lines are long results, which need no parsing here.
                record = json.loads(line) if b'"task"' in line or b'"opened"' in line else {"type": ""}
                if record["type"] == "opened":
                    times.append(datetime.fromisoformat(record["time"]))
                elif record["type"] == "step" and (task := load_step(record).task):
                    tasks.append(task)
        if tasks:
            updated = datetime.fromtimestamp(path.stat().st_mtime).astimezone()
            return Summary(path.stem, times[0] if times else updated, updated, tasks[0], len(tasks))
    return None


def find_conversation(project: Path, opening: str) -> Path:
    paths = [path for path in _folder(project).glob("*.jsonl") if path.stem.startswith(opening)]
    if not paths and len(opening) == ID_LENGTH:
        paths = _fetch_conversation(project, opening)
    if len(paths) != 1:
        problem = "Several conversations have" if paths else "No conversation in this project has"
        raise UsageError(f"{problem} the id {opening!r}. `coding-agent sessions` lists them.")
    return paths[0]


def _fetch_conversation(project: Path, conversation_id: str) -> list[Path]:
    """Copy the conversation here if its own project is gone, as after a move that was not recognised."""
    for path in project_dir(project).parent.glob("*/conversations/*.jsonl"):
        if path.stem != conversation_id:
            continue
        home = _project_of(path)
        if home and not is_gone(home):
            raise UsageError(f"The conversation {conversation_id} belongs to {home}. Resume it there, or pass -C.")
        _folder(project).mkdir(mode=0o700, exist_ok=True)
        return [Path(shutil.copy(path, _folder(project)))]
    return []


def _project_of(conversation: Path) -> Path | None:
    if identity := read_identity(conversation.parent.parent):
        return Path(identity.path)
    with suppress(OSError, *DAMAGED), conversation.open("rb") as lines:
        return Path(json.loads(lines.readline())["project"])
    return None


def _folder(project: Path) -> Path:
    return project_dir(project) / "conversations"


def _open_alone(path: Path) -> FileIO | None:
    """Open for appending, or return None if another agent is writing there. A lock ends with its process."""
    file = FileIO(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "a")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    except OSError:
        pass  # Some network file systems have no locks.
    return file


def _line(record: Json) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"  # As ASCII, which lone surrogates survive.
