"""A real session is killed, or its data disk fills, at a seeded moment of an edit, an undo, a redo or a compaction."""

import asyncio
import io
import os
import shutil
import signal
import sqlite3
import sys
import threading
import traceback
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count

from coding_agent.core.errors import AgentError
from coding_agent.storage.conversations import list_conversations
from coding_agent.storage.places import data_dir, project_dir
from coding_agent.workspace.writes import STAGED_PREFIX
from tests.support.agent import scripted_session
from tests.support.provider import ScriptedProvider, calls, says

PHASES = ("edit", "undo", "redo", "compaction")
FILLER = b"".join(b"line %d\r\n" % number for number in range(2000))
OLD = dict.fromkeys(("a.txt", "b.txt", "src/c.txt", "src/gone.txt"), b"old\r\n" + FILLER)
NEW = dict.fromkeys(("a.txt", "b.txt", "src/c.txt"), b"new\r\n" + FILLER) | {"docs/made.txt": b"made\n"}
PATCH = """*** Begin Patch
*** Update File: b.txt
-old
+new
*** Update File: src/c.txt
-old
+new
*** Delete File: src/gone.txt
*** Add File: docs/made.txt
+made
*** End Patch"""
EDITS = (calls("str_replace", path="a.txt", old_str="old", new_str="new"), calls("apply_patch", input=PATCH))
FIRST_TASK = "Read a.txt, and never use tabs."
WRITING = {"open", "replace", "rename", "unlink", "mkdir", "rmdir", "chmod", "fchmod", "utime", "fsync", "pwrite"}


class Moments:
    """Calls `strike` after the chosen one of a phase's calls to the file system and to SQLite, on any thread."""

    def __init__(self, chosen=None, strike=None):
        self.chosen, self.strike, self.seen, self.armed = chosen, strike, count(), False

    def __call__(self, _frame, event, function):
        if self.armed and event == "c_return" and self._touches_disk(function) and next(self.seen) == self.chosen:
            self.strike()

    @staticmethod
    def _touches_disk(function):
        owner = function.__self__
        if isinstance(owner, sqlite3.Connection | io.FileIO | io.BufferedWriter):
            return function.__name__ in ("execute", "executemany", "executescript", "write", "flush")
        return function.__module__ == "posix" and function.__name__ in WRITING

    @contextmanager
    def watching(self):
        threading.setprofile(self)
        sys.setprofile(self)
        try:
            yield
        finally:
            threading.setprofile(None)
            sys.setprofile(None)


async def work(project, phase, moments):
    """Play the phases up to this one. It may end in an error that is meant for the user, and in no other."""
    script = (calls("read_file", path="a.txt"), says("Read."), *EDITS, says("Edited."), says("Notes."))
    async with scripted_session(project, ScriptedProvider(*script), tool_calls="native") as session:
        checkpoints = session.workbench.checkpoints
        await session.run(FIRST_TASK)
        steps = (partial(session.run, "Edit the files."), checkpoints.undo, checkpoints.redo, session.compact)
        for step in steps[: PHASES.index(phase)]:
            await step()
        moments.armed = True
        with suppress(AgentError):
            await steps[PHASES.index(phase)]()
        moments.armed = False


def files(project):
    return {path.relative_to(project).as_posix(): path.read_bytes() for path in project.rglob("*") if path.is_file()}


async def recover(project, phase):
    """What a user does next: go on with the conversation, repeat an undo or redo that was cut short, and undo."""
    found = {name: content for name, content in files(project).items() if STAGED_PREFIX not in name}
    for name in {*OLD, *NEW, *found}:
        assert found.get(name) in (OLD.get(name), NEW.get(name)), f"{name} is neither old nor new"
    [conversation], provider = list_conversations(project), ScriptedProvider()
    async with scripted_session(project, provider, resume=conversation.id, tool_calls="native") as session:
        assert (await session.run("Are you there?")).answer == "Done."
        assert "never use tabs" in str(provider.requests[-1].messages)
        checkpoints = session.workbench.checkpoints
        if phase == "redo":
            with suppress(AgentError):  # There is nothing to redo if it had finished.
                await checkpoints.redo()
            assert files(project) == NEW, "redo did not bring everything back"
        with suppress(AgentError):  # Or nothing to undo. The files tell.
            await checkpoints.undo()
    assert files(project) == OLD and not (project / "docs").exists(), "undo did not restore everything"


def reset(project):
    for folder in (project, project_dir(project)):
        shutil.rmtree(folder)
    for name, content in OLD.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(content)


def play(project, phase, moments):
    reset(project)
    with moments.watching():
        asyncio.run(work(project, phase, moments))


def kill(project, phase, moment, chance):
    """Half the kills come from another thread a little later, and so may land inside a call."""

    def die():
        os.kill(os.getpid(), signal.SIGKILL)

    delay = chance.choice([0, chance.uniform(0, 0.001)])
    if not (child := os.fork()):
        try:
            play(project, phase, Moments(moment, (lambda: threading.Timer(delay, die).start()) if delay else die))
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL), "the session crashed by itself"
    return bool(status)


def fill_disk(project, phase, moment, _chance):
    ballast = data_dir() / "ballast"

    def fill():
        with suppress(OSError), ballast.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(2**20))

    try:
        play(project, phase, Moments(moment, fill))
        return ballast.exists()
    finally:
        ballast.unlink(missing_ok=True)


@contextmanager
def trials(project, target):
    mishap, lengths = {"kills": kill, "full-disk": fill_disk}[target], {}
    for phase in (PHASES[-1], *PHASES):  # The first run is longer, for its imports.
        play(project, phase, moments := Moments())
        assert files(project) == (OLD if phase == "undo" else NEW)
        lengths[phase] = next(moments.seen)

    def trial(chance):
        [phase] = chance.choices(PHASES, [4, 3, 2, 1])
        struck = mishap(project, phase, chance.randrange(lengths[phase]), chance)
        asyncio.run(recover(project, phase))
        return f"in {phase}" if struck else "too late"

    yield trial
