"""What scripts and settings files rely on stays as it was released. Additions are welcome."""

import inspect
import json
import subprocess
from dataclasses import asdict
from pathlib import Path

import pytest

from coding_agent import run_task
from coding_agent.settings.loading import load_settings
from tests.released.flags import settings_from
from tests.support.ollama import MODEL, ScriptedOllama
from tests.support.server import Scripted

RELEASES = {
    file.parent.name: json.loads(file.read_text()) for file in sorted(Path(__file__).parent.glob("*/interface.json"))
}
FREE_VALUES = {
    "session",
    "error",
    "id",
    "text",
    "on",
    "prompt_tokens",
    "output_tokens",
    "prompt_seconds",
    "output_seconds",
}


def promised(fields, released):
    """The fields that the release had. Of wordings, ids and counts, only the kind of value is promised."""
    if isinstance(fields, list) and isinstance(released, list) and len(fields) == len(released):
        return [promised(*pair) for pair in zip(fields, released, strict=True)]
    if not (isinstance(fields, dict) and isinstance(released, dict)):
        return fields
    kept = {key: promised(fields[key], released[key]) for key in released if key in fields}
    return kept | {key: type(kept[key]) for key in FREE_VALUES & kept.keys()}


def recorded(topic):
    """One test case for each entry that any release recorded under the topic."""
    cases = []
    for release, interface in RELEASES.items():
        entries = interface[topic]
        names = entries if isinstance(entries, dict) else range(len(entries))
        cases += [pytest.param(entries[name], id=f"{release} {name}") for name in names]
    return cases


COMMAND_LINES = {line for interface in RELEASES.values() for line in interface["command_lines"]}
MEANINGS = {line: meaning for interface in RELEASES.values() for line, meaning in interface.get("flags", {}).items()}


@pytest.mark.parametrize("line", sorted(COMMAND_LINES - {"acp"}))
def test_the_commands_and_flags_mean_the_same(line, tmp_path):
    assert promised(settings_from(line, tmp_path), MEANINGS[line]) == MEANINGS[line]


@pytest.mark.parametrize("line", ["--mode fast", "--context many", "--sandbox maybe -p task", "undo --think hard"])
def test_a_value_that_was_never_released_would_not_pass(line, tmp_path):
    assert "must be" in settings_from(line, tmp_path)


def test_acp_is_served_until_its_input_ends(tmp_path, run):
    with ScriptedOllama() as server:
        finished = run(tmp_path, server, "acp", stdin=subprocess.PIPE)
    assert (finished.returncode, finished.stdout) == (0, "")


@pytest.mark.parametrize("released", recorded("settings"))
def test_settings_mean_the_same(released, tmp_path, monkeypatch):
    (tmp_path / ".coding-agent.toml").write_text(released["config"])
    for name, value in released["variables"].items():
        monkeypatch.setenv(name, value)
    settings = json.loads(json.dumps(asdict(load_settings({}, tmp_path, trust=True)), default=str))
    assert promised(settings, released["settings"]) == released["settings"]


@pytest.mark.parametrize("released", recorded("runs"))
def test_a_run_prints_the_same_json_and_exits_alike(released, tmp_path, run):
    with ScriptedOllama(*(Scripted(**reply) for reply in released["replies"])) as server:
        finished = run(tmp_path, server, "--model", MODEL, *released["flags"])
    assert finished.returncode == released["status"]
    lines = [json.loads(line) for line in finished.stdout.splitlines()]
    remaining = iter(lines)  # The released events come in their order, and others may come between them.
    for wanted in released["stdout"]:
        among = lines if wanted.get("type") == "waiting" else remaining  # When it waits is up to the server.
        assert any(promised(line, wanted) == promised(wanted, wanted) for line in among), (wanted, lines)
    assert not list(remaining)


@pytest.mark.parametrize("released", RELEASES.values(), ids=list(RELEASES))
def test_run_task_takes_and_returns_the_same(released, tmp_path):
    parameters = [str(each.replace(annotation=each.empty)) for each in inspect.signature(run_task).parameters.values()]
    assert parameters[:2] == released["run_task"][:2] and set(released["run_task"]) <= set(parameters)
    with ScriptedOllama() as server:
        result = run_task("Go.", tmp_path, host=server.url, model=MODEL, max_steps=3)
    assert result._asdict() == dict(zip(released["task_result"], ("Done.", "answered", (), None, None), strict=True))
