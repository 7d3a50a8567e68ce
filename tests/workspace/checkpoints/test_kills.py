"""The real command, killed without warning in the middle of its work."""

import os
import random
import signal
import subprocess
import sys
import time

import pytest

from tests.support.ollama import ScriptedOllama, call, hang, together

FILES = [f"src/file_{number}.txt" for number in range(12)]
FILLER = b"a line that takes a while to write\r\n" * 5000
FLAGS = ("--mode", "auto", "--sandbox", "off", "--check", "off", "--tool-calls", "native", "--no-stdin")


def start(desk, server):
    command = [sys.executable, "-m", "coding_agent", *FLAGS, "-p", "Carry on."]
    environment = os.environ | server.environment
    return subprocess.Popen(
        command, cwd=desk.root, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def wait_until(condition, agent):
    while not condition():
        assert agent.poll() is None or condition(), "the agent ended early"
        time.sleep(0.0005)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_KILLS", "6"))))
async def test_every_file_is_old_or_new_and_undo_works(desk, seed):
    chance, old, new = random.Random(seed), b"old\r\n" + FILLER, b"new\r\n" + FILLER
    for name in FILES:
        desk.put(name, old)
    before, last = desk.state(), desk / chance.choice(FILES[:-2])
    inode = last.stat().st_ino
    edits = [call("str_replace", path=name, old_str="old", new_str="new") for name in FILES]
    with ScriptedOllama(together(*edits), hang()) as server, start(desk, server) as agent:
        wait_until(lambda: last.stat().st_ino != inode, agent)
        if seed % 2:  # The write itself is too short to be hit often by chance.
            draft_or_end = lambda: len(list(last.parent.iterdir())) > len(FILES) or len(server.requests) > 1  # noqa: E731
            wait_until(draft_or_end, agent)
        else:
            time.sleep(chance.uniform(0, 0.06))
        agent.kill()
    assert agent.returncode == -signal.SIGKILL
    assert {(desk / name).read_bytes() for name in FILES} <= {old, new}
    assert not (await desk.checkpoints.undo()).conflicts
    assert desk.state() == before


async def test_after_a_kill_during_a_command_undo_asks_and_then_restores(desk):
    desk.put("a.txt", "one\n")
    desk.put("node_modules/patched.js", "mine\n")
    before = desk.state()
    script = call("run_command", cmd="rm node_modules/patched.js; mv a.txt b.txt; sleep 2")
    with ScriptedOllama(script) as server, start(desk, server) as agent:
        wait_until((desk / "b.txt").exists, agent)
        agent.kill()
    assert "cut off" in (await desk.checkpoints.undo()).describe()
    await desk.checkpoints.undo(force=True)
    assert desk.state() == before
