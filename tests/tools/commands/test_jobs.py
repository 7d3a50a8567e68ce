import asyncio
import socket
import sys

import pytest

from coding_agent.core.errors import ToolError
from coding_agent.workspace.running.jobs import MAX_RUNNING
from tests.support.commands import Witness, open_shell

SERVER = """
import socket
server = socket.create_server(("127.0.0.1", 0))
print(f"port {server.getsockname()[1]}\\n", end="")
while True:
    server.accept()[0].sendall(b"hello\\n")
"""


@pytest.mark.parametrize("setting", ["on", "network", "off"])
async def test_a_server_can_be_reached_read_and_stopped(tmp_path, setting):
    async with open_shell(tmp_path, setting) as shell:
        shell.put("serve.py", SERVER)
        assert "kill %1" in (await shell(f"{sys.executable} serve.py", background=True, timeout=0.1)).text
        async with asyncio.timeout(30):
            while "port" not in (listed := (await shell("jobs %1")).text):
                await asyncio.sleep(0.05)
        assert "%1 running" in listed
        reader, writer = await asyncio.open_connection("127.0.0.1", int(listed.split()[1]))
        assert await reader.readline() == b"hello\n"
        await shell("kill %1")
        assert await reader.read() == b"" and "%1 exit code" in (await shell("jobs")).text
        writer.close()


async def test_a_command_that_ends_in_an_ampersand_becomes_a_job(shell):
    assert "job 1" in (await shell("sleep 600 &", timeout=0.1)).text
    assert [(job.command, job.running) for job in shell.jobs.list()] == [("sleep 600", True)]


async def test_a_job_that_fails_at_once_says_so(shell):
    result = await shell("echo no port; exit 3", background=True)
    assert (result.status, result.text) == ("failed", "no port\n[exit code 3]")


async def test_jobs_end_with_the_agent(shell):
    witness = Witness(shell.root)
    await shell(f"{Witness.HOLD}sleep 600 & sleep 600", background=True, timeout=0.1)
    await witness.started()
    await shell.jobs.close()
    await witness.ended()


async def test_an_unknown_job_is_an_error_that_lists_the_real_ones(shell):
    assert (await shell("jobs")).text == "No jobs."
    await shell("true", background=True)
    with pytest.raises(ToolError, match=r"no job 7\. Jobs: 1"):
        await shell("kill %7")


async def test_the_number_of_jobs_is_bounded(shell):
    for _ in range(MAX_RUNNING):
        await shell("sleep 600", background=True, timeout=0.01)
    with pytest.raises(ToolError, match="running already"):
        await shell("sleep 600", background=True)


async def test_job_control_works_inside_a_list(shell):
    await shell("echo up; sleep 600", background=True, timeout=0.1)
    result = await shell("sleep 0.3; jobs %1 | tail -1")
    assert result.waiting and "up\n%1 running" in result.text
    assert (await shell("kill %1 && echo ok")).text == "Stopped job 1.\nok\n[exit code 0]"
    with pytest.raises(ToolError, match="Not run"):
        await shell("true; wait %1; true")


CLIENT = "import socket, sys; print(socket.create_connection(('localhost', int(sys.argv[1]))).recv(9))"


@pytest.mark.skipif(sys.platform != "linux", reason="Only bubblewrap has namespaces.")
@pytest.mark.parametrize("outside", [False, True])
async def test_later_commands_reach_a_job_that_is_slow_to_start_and_no_other_port(tmp_path, outside):
    with socket.create_server(("127.0.0.1", 0)) as users:
        async with open_shell(tmp_path) as shell:
            shell.put("serve.py", SERVER)
            shell.put("client.py", CLIENT)
            wait = "until [ -e go ]; do sleep 0.05; done"
            await shell(f"{wait}; {sys.executable} serve.py > log", background=True, timeout=0.1, outside=outside)
            ask = f"{sys.executable} client.py $(cut -d' ' -f2 log)"
            assert "b'hello" in (await shell(f"touch go; until {ask} 2>/dev/null; do sleep 0.1; done", timeout=20)).text
            assert (await shell(ask)).status == "ok"
            refused = await shell(f"{sys.executable} client.py {users.getsockname()[1]}", timeout=20)
            assert "ConnectionRefusedError" in refused.text
            await shell("kill %1")
            assert "ConnectionRefusedError" in (await shell(ask)).text


async def test_a_server_that_is_slow_to_start_is_waited_for(shell, monkeypatch):
    monkeypatch.setattr("coding_agent.tools.commands.runner._START_SECONDS", 0.01)
    shell.put("serve.py", SERVER)
    assert (await shell(f"sleep 0.5; {sys.executable} serve.py", background=True)).text.startswith("port ")


async def test_a_silent_server_is_known_by_its_port(shell):
    shell.put("serve.py", "import socket\nsocket.create_server(('127.0.0.1', 0)).accept()\n")
    await shell(f"{sys.executable} serve.py", background=True, timeout=0.1)
    async with asyncio.timeout(30):
        while not shell.jobs.is_listening(1):
            await shell.jobs.wait(1, 0.05)
    assert len(shell.jobs.ports.job_ports() - shell.jobs.ports.foreign_ports()) == 1
