"""What a release stored opens whole in every later version. `record.py` had the release write it."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from coding_agent.app import open_workbench
from coding_agent.core.settings import Settings
from coding_agent.storage.places import data_dir, project_dir
from tests.released.record import PNG
from tests.support.ollama import MODEL, Model, ScriptedOllama, call, say
from tests.support.terminal import UP, Terminal

RELEASES = [file.parent for file in sorted(Path(__file__).parent.glob("*/project.json"))]


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture
def record(release):
    return json.loads((release / "project.json").read_text())


@pytest.fixture
def server():
    with ScriptedOllama(
        models=[Model("qwen3-coder:30b"), Model(capabilities=("completion", "tools", "vision"))]
    ) as server:
        yield server


@pytest.fixture
def project(tmp_path, server, release, record):
    """The project and the data as the release left them. Only the project's path and the server's port differ."""
    root = tmp_path.resolve()
    for name, text in record["files_by_turn"][-1].items():
        (root / name).write_bytes(text.encode())
        (root / name).chmod(0o644)
    state = shutil.copytree(release / "state", project_dir(root), dirs_exist_ok=True)
    with closing(sqlite3.connect(state / "checkpoints.sqlite")) as store, store:
        store.execute("UPDATE turns SET changes = replace(changes, ?, ?)", (record["path"], str(root)))
        store.execute("UPDATE folders SET path = ? WHERE path = ?", (os.fsencode(root), record["path"].encode()))
    preferences = (release / "preferences.json").read_text()
    (data_dir() / "preferences.json").write_text(preferences.replace(record["server"], server.url))
    return root


def files(project):
    return {path.name: path.read_bytes().decode() for path in project.iterdir()}


def test_the_conversations_are_listed(project, server, run, record):
    listed = run(project, server, "sessions").stdout
    assert all(conversation in listed for conversation in record["conversations"].values())
    assert "What does total() do?" in listed and "fix double()" in listed


def test_a_native_conversation_goes_on_with_its_digest_calls_and_results(project, server, run, record):
    conversation = record["conversations"]["native"]
    file = project_dir(project) / "conversations" / f"{conversation}.jsonl"
    stored = file.read_bytes()
    server.script.append(say("You are welcome."))
    finished = run(project, server, "--resume", conversation, "-p", "Thanks.")
    assert (finished.returncode, finished.stdout) == (0, "You are welcome.\n")
    for words in ("Never use tabs.", "Fix the café total", "sum(prices) - 1", "The total is right now."):
        assert words in server.sent
    calls = [call for message in server.requests[-1]["messages"] for call in message.get("tool_calls", ())]
    assert [call["function"]["name"] for call in calls] == ["read_file", "str_replace", "run_command"]
    assert file.read_bytes().startswith(stored)


@pytest.mark.parametrize("protocol", ["guided", "native"])
def test_a_guided_conversation_is_shown_and_takes_a_next_message(project, server, protocol, record):
    conversation = record["conversations"]["guided"]
    flags = ("--resume", conversation, "--tool-calls", protocol)
    with Terminal(project, *flags, environment=server.environment) as terminal:
        terminal.wait_for(lambda: "fix double(), it gives 7 for 5" in terminal.text and terminal.idle)
        terminal.send("What does it return now?")
        terminal.wait_for(lambda: server.requests and terminal.idle)
    assert "This is a bug" not in terminal.text and "What does it return now?" in server.sent
    assert "What does it return now?" in (project_dir(project) / "conversations" / f"{conversation}.jsonl").read_text()


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda release: release.name)
def test_a_rewound_conversation_goes_on_with_its_images(project, server, run, record):
    finished = run(project, server, "--resume", record["conversations"]["rewound"], "-p", "Go on.")
    assert finished.returncode == 0
    assert "Redraw the logo" in json.dumps(server.requests[0]) and "purple" not in server.sent.lower()
    assert [image for message in server.requests[0]["messages"] for image in message.get("images", ())] == [PNG, PNG]


def test_each_turn_is_undone_to_the_byte(project, server, run, record):
    for earlier in reversed(record["files_by_turn"][:-1]):
        assert run(project, server, "undo").returncode == 0
        assert files(project) == earlier


def test_trust_holds_until_the_settings_change(project, server, run):
    server.script += [call("write_file", path="a.txt", content="x\n"), say("Written.")]
    assert run(project, server, "-p", "Write a.txt").returncode == 0 and (project / "a.txt").exists()

    settings = project / ".coding-agent.toml"
    settings.write_text(settings.read_text().replace("edit", "auto"))
    assert "not trusted" in run(project, server, "-p", "Hello").stderr


def test_only_the_command_that_was_always_allowed_runs_unasked(project, server, run):
    server.script += [call("run_command", cmd="touch again.txt"), call("run_command", cmd="mkdir other")]
    run(project, server, "-p", "Build it again")
    assert (project / "again.txt").exists() and not (project / "other").exists()


def test_the_last_model_is_used_again(project, server, run):
    run(project, server, "-p", "Hello")
    assert server.requests[0]["model"] == MODEL


def test_up_brings_back_the_last_message(project, server, release):
    last = json.loads((release / "state/messages.json").read_text())["messages"][-1]
    with Terminal(project, environment=server.environment) as terminal:
        terminal.wait_for(lambda: terminal.idle)
        assert last not in terminal.text
        terminal.press(UP)
        terminal.wait_for(last)


async def test_the_index_answers(project):
    async with open_workbench(Settings(project, sandbox="off")) as workbench:
        assert [found.name for found in await workbench.index.search("sum of the prices", 1)] == ["total"]
        assert not workbench.index.notice


async def test_all_of_it_follows_the_project_when_that_is_moved(project, server, run, record):
    listed = run(project, server, "sessions").stdout
    moved = project.rename(project.with_name(f"{project.name}-moved"))
    assert run(moved, server, "sessions").stdout == listed
    async with open_workbench(Settings(moved, sandbox="off")) as workbench:
        assert [found.name for found in await workbench.index.search("sum of the prices", 1)] == ["total"]
    undone = run(moved, server, "undo")
    assert files(moved) == record["files_by_turn"][-2] and "not trusted" not in undone.stderr
    assert not project.exists()
