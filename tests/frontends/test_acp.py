"""`coding-agent acp`, driven by the SDK's own client."""

import asyncio
import base64
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager

import acp
import pytest
from acp import schema

from tests.support.ollama import MODEL, Model, call, fail, hang, say, together

EDIT = call("str_replace", path="a.txt", old_str="one", new_str="two")
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(20)).decode()
MCP_SERVER = """
import os
from mcp.server.mcpserver import MCPServer

server = MCPServer("birds")
server.tool(name="count")(lambda: os.environ["BIRDS"])
server.run()
"""


class Editor:
    def __init__(self, answers):
        self.answers, self.updates, self.requests = list(answers), [], []
        self.asked = asyncio.Event()

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)

    async def request_permission(self, session_id, tool_call, options, **_):
        self.requests.append((tool_call, options))
        self.asked.set()
        if not self.answers:
            await asyncio.Event().wait()
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(option_id=self.answers.pop(0)))

    async def start(self, project, **request):
        self.opened = await self.agent.new_session(cwd=str(project), **{"mcp_servers": [], **request})
        self.id = self.opened.session_id

    async def send(self, *blocks):
        prompt = [schema.TextContentBlock(text=block) if isinstance(block, str) else block for block in blocks]
        return (await self.agent.prompt(session_id=self.id, prompt=prompt)).stop_reason

    def all(self, kind):
        return [update for update in self.updates if update.session_update == kind]

    def text(self, kind="agent_message_chunk"):
        return "".join(update.content.text for update in self.all(kind))


@pytest.fixture
def editor(tmp_path, server, home):
    (tmp_path / "a.txt").write_text("zero\none\n")

    @asynccontextmanager
    async def connect(*script, answers=(), flags=(), start=True):
        server.script.extend(script)
        client = Editor(answers)
        command = [sys.executable, "-m", "coding_agent", "acp", *flags]
        options = {"env": os.environ | server.environment, "cwd": home}
        async with asyncio.timeout(50), acp.spawn_agent_process(client, *command, **options) as (client.agent, _):
            client.greeting = await client.agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
            if start:
                await client.start(tmp_path)
            yield client

    return connect


async def test_an_edit_is_approved_as_a_diff_and_can_be_undone(editor, tmp_path):
    file = tmp_path / "a.txt"
    async with editor(EDIT, say("It says two.", thinking="Hmm."), answers=["once"]) as client:
        assert await client.send("count higher") == "end_turn"
        ((asked, options),) = client.requests
        (diff,) = asked.content
        assert (diff.path, diff.old_text, diff.new_text) == (str(file), "zero\none\n", "zero\ntwo\n")
        assert [option.kind for option in options] == ["allow_once", "allow_always", "reject_once"]
        (start,), end = client.all("tool_call"), client.all("tool_call_update")[-1]
        assert start.kind == "edit" and start.tool_call_id == asked.tool_call_id == end.tool_call_id
        assert (end.status, end.content, end.locations[0].line) == ("completed", [diff], 2)
        assert client.text().startswith("It says two.\n\nChanged 1 file: a.txt · Not checked · Confidence: unsure.")
        assert client.text("agent_thought_chunk") == "Hmm." and client.all("usage_update")[-1].used > 0
        assert file.read_text() == "zero\ntwo\n"
        await client.send("/undo")
    assert file.read_text() == "zero\none\n"


async def test_only_an_offered_yes_allows_and_modes_go_both_ways(editor, tmp_path):
    def write(name):
        return call("write_file", path=name, content="x\n")

    script = [call("run_command", cmd="touch a"), *map(write, "bcd"), say("Done."), write("e")]
    async with editor(*script, answers=["no", "made-up", "always"]) as client:
        assert client.opened.modes.current_mode_id == "ask"
        await client.send("go")
        assert client.requests[0][0].title == "touch a" and len(client.requests) == 3
        assert client.all("current_mode_update")[-1].current_mode_id == "edit"
        await client.agent.set_session_mode(session_id=client.id, mode_id="plan")
        await client.send("more")
        with pytest.raises(acp.RequestError, match="plan, ask, edit, auto"):
            await client.agent.set_session_mode(session_id=client.id, mode_id="fast")
    assert [name for name in "abcde" if (tmp_path / name).exists()] == ["c", "d"]


async def test_the_model_and_the_mode_are_the_editors_pickers(editor, server):
    async def pick(option, value):
        answer = await client.agent.set_config_option(session_id=client.id, config_id=option, value=value)
        return {option.id: option.current_value for option in answer.config_options}

    async with editor(hang("Half"), flags=["--model", MODEL]) as client:
        assert {option.value for option in client.opened.config_options[1].options} == {MODEL, "other:30b"}
        with pytest.raises(acp.RequestError, match="absent"):
            await pick("model", "absent")
        assert await pick("mode", "plan") == {"mode": "plan", "model": MODEL}
        turn = asyncio.create_task(client.send("the word is heron"))
        await asyncio.to_thread(server.hanging.wait, 30)
        assert await pick("model", "other:30b") == {"mode": "plan", "model": "other:30b"}
        await client.agent.cancel(session_id=client.id)
        await turn
        await client.send("and now?")
    assert [request["model"] for request in server.requests] == [MODEL, "other:30b"]
    assert "heron" in str(server.requests[-1]) and client.all("current_mode_update")[-1].current_mode_id == "plan"


async def test_an_editor_with_a_terminal_is_offered_set_up(editor, server, tmp_path):
    capabilities = schema.ClientCapabilities(auth=schema.AuthCapabilities(terminal=True))
    async with editor(start=False) as client:
        assert not client.greeting.auth_methods
        models, server.models = server.models, {}
        greeting = await client.agent.initialize(
            protocol_version=acp.PROTOCOL_VERSION, client_capabilities=capabilities
        )
        with pytest.raises(acp.RequestError) as refusal:
            await client.start(tmp_path)
    assert refusal.value.code == acp.RequestError.auth_required().code
    server.models = models
    env = os.environ | server.environment | greeting.auth_methods[0].env
    done = subprocess.run(
        [sys.executable, "-m", "coding_agent", "acp"], env=env, input="", capture_output=True, text=True
    )
    assert done.returncode == 0 and "Ready: " in done.stdout + done.stderr


async def test_a_web_page_is_asked_about_by_its_whole_address(editor, server):
    async with editor(call("read_file", path=f"{server.url}/page?q=1"), answers=["no"]) as client:
        await client.send("go")
    ((asked, _),) = client.requests
    assert asked.kind == "fetch" and "/page?q=1" in asked.content[-1].content.text
    assert not client.all("tool_call")[0].locations


async def test_auto_mode_without_a_sandbox_asks_first(editor, tmp_path):
    flags = ["--mode", "auto", "--sandbox", "off"]
    async with editor(call("run_command", cmd="touch a"), flags=flags, answers=["no", "no"]) as client:
        await client.send("go")
    assert "no sandbox" in client.requests[0][0].title and not (tmp_path / "a").exists()


async def test_a_cancel_stops_the_model_or_the_question_and_keeps_the_conversation(editor, server, tmp_path):
    async with editor(hang("Half"), EDIT, say("Still here.")) as client:
        for busy in (asyncio.to_thread(server.hanging.wait, 30), client.asked.wait()):
            turn = asyncio.create_task(client.send("the word is heron"))
            await busy
            await client.agent.cancel(session_id=client.id)
            assert await turn == "cancelled"
        assert server.abandoned.wait(10) and client.all("tool_call_update")[-1].status == "failed"
        assert await client.send("and now?") == "end_turn"
    assert "heron" in str(server.requests[-1]) and (tmp_path / "a.txt").read_text() == "zero\none\n"


async def test_a_conversation_is_listed_and_loaded_with_its_calls_and_to_do_list(editor, server, tmp_path):
    todo = call("todo", todos=[{"content": "Count herons", "status": "in_progress"}])
    async with editor(todo, call("read_file", path="a.txt"), say("Noted."), say("Noted.")) as first:
        await first.send("remember heron")
        assert [(entry.content, entry.status) for entry in first.all("plan")[-1].entries] == [
            ("Count herons", "in_progress")
        ]
    async with editor(start=False) as client:
        (listed,) = (await client.agent.list_sessions(cwd=str(tmp_path))).sessions
        assert (listed.session_id, listed.title) == (first.id, "remember heron")
        client.id = first.id
        await client.agent.load_session(cwd=str(tmp_path), session_id=first.id, mcp_servers=[])
        assert client.text("user_message_chunk") == "remember heron" and "Noted." in client.text()
        assert client.all("tool_call")[-1].title == "read_file a.txt" and client.all("plan") == first.all("plan")
        await client.send("which bird?")
    assert "remember heron" in str(server.requests[-1])


async def test_files_selections_images_and_commands_reach_the_model(editor, server, tmp_path):
    def embedded(name, text):
        resource = schema.TextResourceContents(uri=f"{tmp_path.as_uri()}/{name}", text=text)
        return schema.EmbeddedResourceContentBlock(resource=resource)

    server.models["eyes:30b"] = Model("eyes:30b", capabilities=("completion", "tools", "vision"))
    (tmp_path / "b c.txt").write_text("linked-4417\n")
    (tmp_path / ".agents/commands").mkdir(parents=True)
    (tmp_path / ".agents/commands/tidy.md").write_text("Tidy up $ARGUMENTS.")
    link = schema.ResourceContentBlock(name="b c.txt", uri=(tmp_path / "b c.txt").as_uri())
    image = schema.ImageContentBlock(data=PNG, mime_type="image/png")
    async with editor(flags=["--model", "eyes:30b"]) as client:
        await client.send("/tidy ", link, " and", embedded("a.txt#L2:2", "unsaved-5512"), image)
        message = server.requests[-1]["messages"][-1]
        assert message["content"].endswith('Tidy up @"b c.txt" and a.txt#L2:2.') and message["images"] == [PNG]
        assert "linked-4417" in message["content"] and "unsaved-5512" in message["content"]
        assert {"tidy", "review"} <= {c.name for c in client.all("available_commands_update")[0].available_commands}
        with pytest.raises(acp.RequestError, match="may hold secrets"):
            await client.send("see", embedded(".env", "TOKEN=dummy"))
    assert len(server.requests) == 1


async def test_the_editors_mcp_servers_are_started(editor, server, tmp_path):
    variables = [schema.EnvVariable(name="BIRDS", value="17 herons")]
    birds = schema.McpServerStdio(name="birds", command=sys.executable, args=["-c", MCP_SERVER], env=variables)

    def use_it(request):
        return call(request["tools"][-1]["function"]["name"])

    async with editor(use_it, say("Counted."), answers=["once"], start=False) as client:
        await client.start(tmp_path, mcp_servers=[birds])
        await client.send("count")
        await client.agent.close_session(session_id=client.id)
    assert "17 herons" in server.results[0] and "birds" in client.requests[0][0].title


async def test_errors_name_their_cause_and_the_agent_goes_on(editor, tmp_path):
    (tmp_path / ".coding-agent.toml").write_text('mode = "auto"')
    async with editor(fail("the model exploded", 400), say("Fine.")) as client:
        with pytest.raises(acp.RequestError, match="the model exploded"):
            await client.send("hi")
        with pytest.raises(acp.RequestError, match="full path of a folder"):
            await client.agent.new_session(cwd="nowhere", mcp_servers=[])
        with pytest.raises(acp.RequestError, match="no-such-id"):
            await client.agent.load_session(cwd=str(tmp_path), session_id="no-such-id", mcp_servers=[])
        assert await client.send("again") == "end_turn"
    assert client.opened.modes.current_mode_id == "ask" and "not trusted" in client.text()


def test_stdout_holds_only_protocol_and_a_closed_stdin_ends_a_running_turn(server, tmp_path):
    def request(method, **params):
        print(json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}), file=agent.stdin)
        agent.stdin.flush()

    server.script.append(hang("Half"))
    command, pipes = [sys.executable, "-m", "coding_agent", "acp"], dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen(command, env=os.environ | server.environment, text=True, **pipes) as agent:
        print("not JSON", file=agent.stdin)
        request("session/new", cwd=str(tmp_path), mcpServers=[])
        session = next(line for line in map(json.loads, agent.stdout) if "error" not in line)["result"]["sessionId"]
        request("session/prompt", sessionId=session, prompt=[{"type": "text", "text": "hi"}])
        assert server.hanging.wait(30)
        rest = agent.communicate(timeout=30)[0].splitlines()
    assert agent.returncode == 0 and server.abandoned.wait(10)
    assert all(json.loads(line)["jsonrpc"] == "2.0" for line in rest)


async def test_the_edits_of_one_reply_are_one_request_and_each_diff_is_shown_once(editor, tmp_path):
    async with editor(together(EDIT, call("write_file", path="b.txt", content="b\n")), answers=["once"]) as client:
        await client.send("go")
    ((asked, _),) = client.requests
    shown = [part for update in client.all("tool_call_update") for part in update.content or [] if part.type == "diff"]
    assert [diff.new_text for diff in asked.content] == ["zero\ntwo\n", "b\n"] and shown == asked.content


async def test_a_sub_tasks_calls_are_shown_and_end_with_a_cancel(editor, server):
    async with editor(call("explore", question="why?"), call("read_file", path="a.txt"), hang()) as client:
        turn = asyncio.create_task(client.send("go"))
        await asyncio.to_thread(server.hanging.wait, 30)
        await client.agent.cancel(session_id=client.id)
        assert await turn == "cancelled"
    endings = {update.tool_call_id: update.status for update in client.all("tool_call_update")}
    shown = [(start.title, endings[start.tool_call_id]) for start in client.all("tool_call")]
    assert shown == [("explore why?", "failed"), ("explore: read_file a.txt", "completed")]
