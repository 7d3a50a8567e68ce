import json
import os
import signal
import subprocess
import sys
from functools import partial

import pytest

from tests.support.ollama import call, hang, say

WRITE = call("write_file", path="a.txt", content="x\n")


@pytest.fixture
def launch(tmp_path, server):
    def start(*flags, python=(), environment=None, **streams):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        variables = os.environ | server.environment | (environment or {})
        command = [sys.executable, *python, "-m", "coding_agent", *flags]
        return subprocess.Popen(command, cwd=tmp_path, env=variables, text=True, errors="replace", **streams)

    return start


@pytest.fixture
def run(launch):
    def finish(*flags, piped="", **options):
        process = launch(*flags, **options)
        stdout, stderr = process.communicate(piped, timeout=60)
        assert "Traceback" not in stderr
        return process.returncode, stdout, stderr

    return finish


def test_the_answer_is_on_stdout_and_our_record_on_stderr(run, server):
    server.script += [WRITE, say("I changed nothing. \x1b[2J")]
    status, stdout, stderr = run("--mode", "edit", "-p", "explain", piped="\ufefferror 4417\r\n")
    assert (status, stdout) == (0, "I changed nothing. \\x1b[2J\n")
    assert "> write_file a.txt" in stderr and "Changed 1 file: a.txt\nNot checked" in stderr
    assert "Piped input:\nerror 4417\n\nexplain" in server.sent


def test_the_json_object_keeps_its_shape(run, server):
    server.script += [WRITE, say("Done ✓")]
    status, stdout, _ = run("--mode", "edit", "--check", "test -e a.txt", "--output", "json", "-p", piped="go")
    report = json.loads(stdout)
    assert status == 0 and report.pop("session")
    assert set(report.pop("usage")) == {"prompt_tokens", "output_tokens", "prompt_seconds", "output_seconds"}
    assert report.pop("commands")[-1] == {"command": "test -e a.txt", "exit_code": 0}
    assert report == {
        "version": 1,
        "answer": "Done ✓",
        "stop_reason": "answered",
        "files_changed": ["a.txt"],
        "check": {"command": "test -e a.txt", "outcome": "passed"},
        "confidence": "tested",
        "evidence": "`test -e a.txt` failed before the change, and passes now.",
        "error": None,
    }


def test_the_stream_is_one_event_a_line_and_ends_with_the_result(run, server):
    server.script += [WRITE, say("I may not.")]
    status, stdout, stderr = run("--output", "stream-json", "-p", "go")
    events = [json.loads(line) for line in stdout.splitlines()]
    by_type = {event["type"]: event for event in events}
    assert (status, events[0]["type"], events[-1]["stop_reason"]) == (3, "start", "blocked")
    assert by_type["tool_call"]["id"] == by_type["tool_result"]["id"] and by_type["tool_result"]["status"] == "blocked"
    assert "".join(event["text"] for event in events if event["type"] == "text") == "I may not."
    assert "--mode edit" in stderr


@pytest.mark.parametrize(("flags", "expected"), [(["--model", "absent:7b"], 1), (["--context", "8k"], 2)])
def test_a_failure_before_the_turn_is_json_too(run, flags, expected):
    status, stdout, _ = run(*flags, "--output", "json", "-p", "hi")
    assert (status, json.loads(stdout)["stop_reason"]) == (expected, "error")
    assert flags[1] in json.loads(stdout)["error"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_the_server_and_still_reports(launch, server, number):
    server.script += [WRITE, hang()]
    heed = partial(signal.signal, number, signal.SIG_DFL)  # Under nohup, the agent would rightly ignore it.
    process = launch("--mode", "edit", "--output", "json", "--no-stdin", "-p", "go", preexec_fn=heed)
    assert server.hanging.wait(30)
    process.send_signal(number)
    report = json.loads(process.communicate(timeout=30)[0])
    assert (process.returncode, report["stop_reason"], report["files_changed"]) == (130, "interrupted", ["a.txt"])
    assert server.abandoned.wait(10)


def test_a_closed_pipe_ends_the_turn_quietly(launch, server):
    server.script.append(hang("endless"))
    reader, writer = os.pipe()
    os.close(reader)
    process = launch("--output", "stream-json", "-p", "go", stdout=writer)
    os.close(writer)
    stderr = process.communicate(timeout=30)[1]
    assert process.returncode == 130 and "pipe" not in stderr.lower()


def test_odd_encodings_and_a_missing_sandbox_do_not_stop_a_run(run, server):
    server.script.append(say("ok 🚀"))
    flags = ["--mode", "auto", "--sandbox", "off", "-p", b"caf\xe9"]
    status, stdout, stderr = run(*flags, environment={"PYTHONIOENCODING": "cp936"})
    assert (status, stdout) == (0, "ok ?\n") and "no sandbox" in stderr and "caf\ufffd" in server.sent


def test_the_repl_is_not_imported(run, server):
    server.script.append(say("Hello."))
    imported = {line.split()[-1] for line in run("-p", "hi", python=["-X", "importtime"])[2].splitlines()}
    assert "asyncio" in imported and not imported & {"coding_agent.frontends.terminal", "prompt_toolkit"}


def test_a_conversation_is_listed_continued_and_undone(run, server, tmp_path):
    server.script += [WRITE, say("Done."), say("Heron."), say("Heron again.")]
    session = json.loads(run("--mode", "edit", "--output", "json", "-p", "the word is heron")[1])["session"]
    for flags in (["--continue"], ["--resume", session[:-1]]):
        assert run(*flags, "-p", "which word?")[0] == 0 and "is heron" in str(server.requests[-1])
    (listed,) = run("sessions")[1].splitlines()
    assert session in listed and "3 turns" in listed

    (tmp_path / "a.txt").write_text("mine\n")
    assert run("undo")[0] == 1 and (tmp_path / "a.txt").read_text() == "mine\n"
    assert run("undo", "--force")[0] == 0 and not (tmp_path / "a.txt").exists()


def test_index_and_doctor_report(run, server, tmp_path):
    (tmp_path / "a.py").write_text("def total(): ...\n")
    status, stdout, _ = run("index")
    assert status == 0 and "1 file" in stdout
    server.script += [say("One two three.")] * 3
    assert "scripted:30b" in run("doctor")[1]


def test_a_long_piped_log_is_shortened_around_its_error(run, server):
    log = "compiled a module\n" * 50_000
    status, _, stderr = run("--context", "4096", "-p", "why?", piped=f"{log}KeyError: 'price'\n{log}")
    assert status == 0 and "shortened" in stderr and "KeyError: 'price'" in server.sent


def test_a_sub_tasks_calls_name_their_parent(run, server):
    server.script += [call("explore", question="what is here?"), call("list_dir", path="."), say("Nothing."), WRITE]
    _, stdout, stderr = run("--output", "stream-json", "-p", "go")
    outer, inner, after = [event for event in map(json.loads, stdout.splitlines()) if event["type"] == "tool_call"]
    assert inner["parent"] == outer["id"] and "parent" not in outer | after and "\n  > list_dir" in stderr


def test_a_piped_token_reaches_neither_the_model_nor_the_event_stream(run, server):
    token = "ghp_" + "a1B2c3D4" * 5
    server.script += [say("It has expired.")]
    _, stdout, _ = run("--output", "stream-json", "-p", piped=f"401 for {token}")
    assert "401 for [secret-" in stdout and token not in stdout + server.sent
