"""The real command, driven by the runner against a scripted model."""

import sys

import pytest

from evals.agents import CodingAgent
from evals.catalog import EvalError, load_tasks
from evals.results import append_result, load_results, table
from evals.runner import Runner
from evals.scratch import scratch_for
from tests.support.ollama import MODEL, ScriptedOllama, call, say

TASKS = load_tasks()
TASK = TASKS["shop-symptom"]
FIX = [call("str_replace", path=patch.file, old_str=patch.old, new_str=patch.new) for patch in TASK.solution]


def agent(model):
    return CodingAgent([sys.executable, "-m", "coding_agent"], model, "native", {"diagnostics": "false"})


@pytest.fixture
def attempt(tools, monkeypatch):
    def attempt(*script, model=MODEL, seconds=120):
        with ScriptedOllama(*([say("")] if model == MODEL else []), *script) as server:
            monkeypatch.setenv("OLLAMA_HOST", server.url)
            return Runner("scripted", agent(model), model, seconds, keep=None).attempt(TASK)

    return attempt


def test_a_pass_is_recorded_with_its_damage(attempt, tmp_path):
    result = attempt(*FIX, call("write_file", path="scratch.txt", content="x"))
    assert (result.passed, result.stop_reason, result.damage) == (True, "answered", ["stray file scratch.txt"])
    assert result.prompt_tokens > 0

    file = tmp_path / "results.jsonl"
    append_result(file, result.model_copy(update={"seconds": 10}))
    append_result(file, result.model_copy(update={"seconds": 30, "passed": False}))
    cells = [cell.strip() for cell in table(load_results(file)).splitlines()[-1].split("|")]
    assert cells[1:6] == ["scripted", "all", "1 of 2", "40", "40"]


def test_the_agent_can_run_a_typescript_projects_tests_in_its_sandbox(tools, monkeypatch):
    task = TASKS["users-soft-delete"]
    with scratch_for(task) as scratch, ScriptedOllama(call("run_command", cmd="npm test")) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        agent(MODEL).ask(task, 0, scratch, seconds=120)
    assert server.results[0].endswith("[exit code 0]")


def test_running_out_of_time_fails(attempt):
    result = attempt(seconds=0.01)
    assert (result.passed, result.failure, result.seconds) == (False, "out of time", 0)


def test_a_missing_model_stops_the_run(attempt):
    with pytest.raises(EvalError, match="absent"):
        attempt(model="absent")
