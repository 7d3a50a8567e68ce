"""Against a real server made with the SDK."""

import asyncio
import os
import subprocess
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from coding_agent.core.actions import Verdict
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.guard.masks import MASK, Secrets
from coding_agent.tools.mcp import servers as mcp
from tests.support.agent import play, scripted_session
from tests.support.provider import ScriptedProvider, calls, results_in, says
from tests.support.server import ScriptedServer

pytest.importorskip("mcp")

SCRIPT = str(Path(__file__).with_name("notes_server.py"))
STDIO = {"command": sys.executable, "args": [SCRIPT]}


class Started:
    def __init__(self, entries, project, window):
        self.budget, self.notices = Budget(window), []
        self.servers = mcp.McpServers(entries, project, self.budget, Secrets())

    async def call(self, name, **arguments):
        tool = next(tool for tool in self.tools if tool.schema.name == f"notes__{name}")
        return await (await tool.prepare(arguments)).run(Verdict("allow"))

    def enabled(self):
        return [tool.name for server in self.servers.status() for tool in server.tools if tool.enabled]


@pytest.fixture
async def start(tmp_path):
    async with AsyncExitStack() as stack:

        async def start(window=8192, **entries):
            started = Started(entries, tmp_path, window)
            stack.push_async_callback(started.servers.close)
            await started.servers.start(started.notices.append)
            started.tools = started.servers.choose_tools(started.notices.append)
            return started

        yield start


@pytest.fixture(params=["http", "sse"])
def listening(request):
    with subprocess.Popen([sys.executable, SCRIPT, request.param], stdout=subprocess.PIPE, text=True) as process:
        path = "sse" if request.param == "sse" else "mcp"
        yield {"type": request.param, "url": f"http://127.0.0.1:{int(process.stdout.readline())}/{path}"}
        process.kill()


async def test_results_are_text_that_fits_and_holds_no_secret(start, tmp_path, monkeypatch):
    monkeypatch.setenv("WHO", "world")
    monkeypatch.setenv("OTHER_TOKEN", "not-for-this-server")
    notes = await start(notes=STDIO | {"env": {"GREETING": "hello ${WHO}", "NOTES_TOKEN": "s3cret-value"}})
    assert (await notes.call("add", note={"title": "milk"})).text == "kept milk"
    shown = (await notes.call("surroundings")).text
    assert f"{tmp_path.resolve()} ['hello world', '_', None]" in MASK.sub("_", shown)

    refused = await notes.call("add", note={"title": ""})
    assert refused.status == "failed" and "a note needs a title" in refused.text
    with pytest.raises(ToolError, match="notes__add needs note"):
        await notes.call("add")

    long = (await notes.call("long")).text
    assert long.startswith("[image left out") and "For more: read_file" in long
    assert len(long.encode()) <= notes.budget.size(notes.budget.result)


async def test_a_stuck_call_costs_only_itself_and_the_server_ends_with_us(start):
    notes = await start(notes=STDIO | {"timeout": 2})
    before = (await notes.call("surroundings")).text
    assert "did not answer within 2 s" in (await notes.call("hang")).text
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(notes.call("hang"), 0.1)
    assert (await notes.call("surroundings")).text == before

    await notes.servers.close()
    with pytest.raises(ProcessLookupError):
        os.kill(int(before.split()[0]), 0)


async def test_a_server_on_the_network_gets_its_headers_and_may_die(start, listening, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "no-such-scheme://proxy")
    notes = await start(notes=listening | {"headers": {"X-Team": "${TEAM:-blue}"}})
    assert (await notes.call("surroundings")).text.endswith(" blue")
    for result in (await notes.call("die"), await notes.call("surroundings")):
        assert result.status == "failed" and "the connection failed" in result.text
    assert "the connection failed" in notes.servers.status()[0].error


async def test_an_entry_without_a_type_finds_its_transport(start, listening):
    notes = await start(notes={"httpUrl": listening["url"]})
    assert (await notes.call("add", note={"title": "milk"})).text == "kept milk"


@pytest.mark.parametrize(("status", "words"), [(401, "valid token"), (404, "HTTP 404"), (503, "HTTP 503")])
async def test_a_refusal_is_named_by_its_status(start, status, words):
    class Refusing(ScriptedServer):
        def route(self, exchange):
            exchange.write(b"", status)

    with Refusing() as server:
        (notice,) = (await start(notes={"url": server.url})).notices
    assert f"HTTP {status}" in notice.text and words in notice.text


async def test_the_variables_of_other_agents_entries_are_filled_in(start, tmp_path, home):
    (home / "notes.py").symlink_to(SCRIPT)
    env = {"GREETING": "${workspaceFolder} ${CLAUDE_PROJECT_DIR} ${userHome} a~b"}
    notes = await start(notes=STDIO | {"args": ["~/notes.py"], "env": env})
    assert f"{tmp_path} {tmp_path} {home} a~b" in (await notes.call("surroundings")).text


async def test_instructions_data_and_progress_are_all_used(start, monkeypatch):
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", "/etc/office.crt")
    env = {"MORE_TOOLS": "1", "INSTRUCTIONS": "Count before you add."}
    notes = await start(notes=STDIO | {"env": env, "timeout": 2})
    assert sum("Count before you add." in tool.schema.description for tool in notes.tools) == 1
    assert (await notes.call("stock")).text == 'Counted.\n{"plums": 417, "certificates": "/etc/office.crt"}'
    assert (await notes.call("slow")).text == "at last"


async def test_a_long_result_is_read_on_without_another_call(tmp_path):
    provider = ScriptedProvider(calls("notes__long"), calls("read_file", path="mcp-result:1", start_line=502))
    await play(tmp_path, provider, mcp_servers={"notes": STDIO}, allow=("mcp:notes",))
    first, last = results_in(provider.requests[-1])
    assert 'of 502. For more: read_file path="mcp-result:1"' in first and last == "The end."


async def test_tools_fill_their_share_of_the_window_unless_they_are_named(start):
    notes = await start(1000, notes=STDIO | {"excludeTools": ["lo*"]}, chosen=STDIO | {"includeTools": ["add", "die"]})
    free, named = notes.servers.status()
    assert 0 < sum(tool.tokens for tool in free.tools if tool.enabled) <= 1000 // 8
    assert [tool.name for tool in named.tools if tool.enabled] == ["add", "die"]
    assert [notice.text.partition(" for ")[0] for notice in notes.notices] == [
        "MCP server notes: the window has no room"
    ]

    notes.budget.window = 8192
    notes.servers.choose_tools(notes.notices.append)
    assert notes.enabled() == ["add", "surroundings", "hang", "die", "add", "die"] and len(notes.notices) == 1


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({}, "give either a command or a url"),
        ({"url": "ftp://files"}, "must start with http"),
        ({"command": "x", "args": "-v"}, "args is wrong"),
        ({"command": "x", "timeout": 0}, "timeout is wrong"),
        ({"command": "x", "env": {"A": "${NEVER_SET_ANYWHERE}"}}, "env.A is wrong: the variable NEVER_SET_ANYWHERE"),
        ({"command": "no-such-program-here"}, "no-such-program-here: No such file"),
        ({"command": "sh", "cwd": "absent"}, "absent: No such file"),
        ({"command": "sh", "args": ["-c", "echo bad key $KEY >&2"], "env": {"KEY": "abcd12345"}}, "bad key [secret-"),
        ({"command": "sh", "args": ["-c", "echo junk; cat >/dev/null"], "startupTimeout": 0.2}, "within 0.2 s"),
    ],
)
async def test_a_server_that_cannot_start_costs_one_warning(start, entry, message):
    started = await start(broken=entry)
    (notice,) = started.notices
    assert notice.warning and message in notice.text and message in started.servers.status()[0].error


async def test_a_disabled_server_is_not_started(start, tmp_path):
    started = await start(off={"command": "touch", "args": ["ran"], "disabled": True})
    assert (started.servers.status(), started.notices) == ([("off", "disabled", [])], [])
    assert not (tmp_path / "ran").exists()


async def test_a_missing_extra_is_named(start, monkeypatch):
    monkeypatch.setattr(mcp, "find_spec", lambda _: None)
    (notice,) = (await start(notes=STDIO)).notices
    assert "'.[mcp]'" in notice.text and "pipx" in notice.text


async def test_calls_ask_even_in_auto_and_a_dead_server_does_not_end_the_turn(tmp_path):
    add = calls("notes__add", note={"title": "milk"})
    provider = ScriptedProvider(calls("notes__surroundings"), calls("notes__die"), add, says("Kept."))
    settings = {"mcp_servers": {"notes": STDIO}, "allow": ("mcp:notes:die", "mcp:notes:add"), "tool_calls": "native"}
    async with scripted_session(tmp_path, provider, **settings) as session:
        report = await session.run("Note milk.")
        asked, died, kept = (result for step in session.history.steps for result in step.results)
    assert asked.status == "blocked" and "--allow mcp:notes:surroundings" in asked.summary
    assert died.status == "failed" and "out of ink" in died.text
    assert (kept.text, report.answer) == ("kept milk", "Kept.")
