import json
import os
import signal
import subprocess
import sys
from functools import partial

import pytest

from coding_agent import cli
from tests.frontends.bench.solver import TASKS, SolvingOllama
from tests.support.ollama import MODEL, Model, hang
from tests.support.terminal import Terminal


def start(folder, server, *flags):
    command = [sys.executable, "-m", "coding_agent", "bench", *flags]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # Tests that run in the background inherit "ignore".
    return subprocess.Popen(
        command, cwd=folder, env=os.environ | server.environment, text=True, preexec_fn=heed, **streams
    )


def test_a_small_model_that_calls_tools_well_is_no_longer_guided(tmp_path, sandboxed, monkeypatch, capsys):
    monkeypatch.setattr("coding_agent.frontends.bench.command.built_in_tasks", lambda: TASKS[:4])
    with SolvingOllama(models=[Model("small:3b", parameters=3 * 10**9)], gpu_window=8192) as server:
        assert cli.main(["bench", "--host", server.url, "-C", str(tmp_path)]) == 0
        stdout, stderr = capsys.readouterr()
        row = stdout.splitlines()[1].split()
        assert row[:7] == ["small:3b", "0", "of", "4", "4", "of", "4"] and row[9:11] == ["8,192", "native"]
        assert "native: add-a-method" in stderr
        with Terminal(tmp_path, environment=server.environment, columns=120) as terminal:
            terminal.wait_for(lambda: terminal.idle)
            assert "coding-agent bench" not in terminal.text
            terminal.ask("/status", "native: in `coding-agent bench` it passed 0 of 4 guided and 4 of 4 native")
    assert not list(tmp_path.iterdir())


def test_ctrl_c_keeps_what_was_measured(tmp_path, sandboxed):
    with SolvingOllama(lambda body: TASKS[3].prompts[0] in str(body["messages"]) and hang()) as server:
        bench = start(tmp_path, server, "--output", "json")
        assert server.hanging.wait(120)
        bench.send_signal(signal.SIGINT)
        stdout, _ = bench.communicate(timeout=60)
        doctor = subprocess.run([*bench.args[:3], "doctor"], env=os.environ | server.environment, capture_output=True)
    [model] = json.loads(stdout)["models"]
    assert (bench.returncode, model["name"], model["protocol"], model["finished"]) == (130, MODEL, "native", False)
    assert [task["passed"] for task in model["tasks"]] == [True] * 3 and len(model["digest"]) == 64
    assert model["read_tokens_per_second"] > 0 and model["written_tokens_per_second"] > 0
    assert "/" not in stdout and b"3 of 3 native" in doctor.stdout


def test_all_goes_past_a_model_that_cannot_load_and_leaves_out_the_cloud(tmp_path, sandboxed):
    models = [Model("a:70b", largest_window=1), Model("b:cloud"), Model("c:70b", largest_window=1)]
    with SolvingOllama(models=[*models, Model("embedder", capabilities=("embedding",))]) as server:
        stdout, stderr = (bench := start(tmp_path, server, "--all")).communicate(timeout=120)
    assert bench.returncode == 1 and [line.split()[0] for line in stdout.splitlines()[1:-2]] == ["a:70b", "c:70b"]
    assert "c:70b: " in stderr and "memory" in stderr


def test_only_the_first_run_mentions_it(tmp_path):
    with SolvingOllama() as server:
        for mentioned in (True, False):
            with Terminal(tmp_path, environment=server.environment) as terminal:
                terminal.wait_for(lambda: terminal.idle)
                assert ("coding-agent bench" in terminal.text) == mentioned
    assert not server.requests


@pytest.mark.parametrize("flags", ["--all", "bench --all --model m", "bench --output stream-json", "bench -p task"])
def test_flags_that_do_not_go_together(flags):
    assert cli.main(flags.split()) == 2
