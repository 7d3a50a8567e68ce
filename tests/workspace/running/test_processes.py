import asyncio
import os
import subprocess
import sys
import tracemalloc

import pytest

from coding_agent.core.errors import ToolError
from coding_agent.workspace.running import processes
from coding_agent.workspace.running.output import Output, shorten
from coding_agent.workspace.running.processes import run_process
from tests.support.commands import Witness

AGENT = """
import asyncio, os, sys
from coding_agent.workspace.running.processes import run_process
asyncio.run(run_process(["sh", "-c", sys.argv[1]], sys.argv[2], os.environ, 600, 100))
"""


async def test_a_command_ends_even_if_the_agent_is_killed(tmp_path):
    witness = Witness(tmp_path)
    with subprocess.Popen([sys.executable, "-c", AGENT, f"{Witness.HOLD}sleep 600 & sleep 600", tmp_path]) as agent:
        try:
            await witness.started()
        finally:
            agent.kill()
    await witness.ended()


async def test_a_command_that_is_cancelled_while_it_starts_never_runs(tmp_path, monkeypatch):
    loop = asyncio.get_running_loop()
    connect = loop.connect_write_pipe

    async def connect_under_load(*arguments):
        await asyncio.sleep(0.3)
        running.cancel()
        await asyncio.sleep(0.05)
        return await connect(*arguments)

    monkeypatch.setattr(loop, "connect_write_pipe", connect_under_load)
    command = ["sh", "-c", "(sleep 0.6; touch ran) & wait"]
    running = asyncio.create_task(run_process(command, tmp_path, os.environ, 30, 100))
    with pytest.raises(asyncio.CancelledError):
        await running
    assert not (tmp_path / "ran").exists()


async def test_a_child_that_left_the_group_does_not_hold_up_the_result(tmp_path):
    # It writes until its output is closed.
    child = "import os, time\nos.setsid()\nopen('left', 'w')\nwhile True: print(flush=True); time.sleep(0.05)"
    script = '"$0" -c "$1" & until [ -e left ]; do sleep 0.05; done'
    finished = await run_process(["sh", "-c", script, sys.executable, child], tmp_path, os.environ, 30, 100)
    assert finished.exit_code == 0


async def test_output_that_arrives_just_after_the_exit_is_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "_DRAIN_SECONDS", 30)
    process = await processes.Process.start(["sh", "-c", "(sleep 0.1; echo late) & exit 3"], tmp_path, os.environ, 100)
    assert (await process.wait(30), process.output.text().strip()) == (3, "late")
    await process.stop()


async def test_a_signal_gives_the_exit_code_that_a_shell_would(tmp_path):
    assert (await run_process(["sh", "-c", "kill -9 $$"], tmp_path, os.environ, 30, 100)).exit_code == 137


async def test_a_folder_that_is_gone_is_an_error_for_the_model(tmp_path):
    with pytest.raises(ToolError, match=r"could not be started.*gone"):
        await run_process(["ls"], tmp_path / "gone", os.environ, 30, 100)


async def test_a_flood_takes_bounded_memory(tmp_path):
    tracemalloc.start()
    try:
        finished = await run_process(["head", "-c", "100000000", "/dev/zero"], tmp_path, os.environ, 60, 100_000)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert finished.exit_code == 0 and peak < 5_000_000


def test_output_is_whole_however_it_arrives_and_shows_a_progress_bars_last_state():
    output = Output(40)
    for byte in "café\r\n10%\r50%\r100%\n\x1b[1mdone\x1b[0m".encode():
        output.add(bytes([byte]))
    assert output.text() == "café\n100%\ndone"


def test_long_output_is_cut_between_lines_and_keeps_more_of_its_end():
    head, tail = shorten("\n".join(f"line {n:03}" for n in range(1000)), 300).split("\n[output cut here")
    assert head.splitlines() == [f"line {n:03}" for n in range(11)]
    assert tail.splitlines()[1:] == [f"line {n:03}" for n in range(978, 1000)]
    assert tail.startswith(f", {978 - 11} lines;")
