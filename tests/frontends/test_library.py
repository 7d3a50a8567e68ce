import subprocess
import sys

import pytest

from coding_agent import run_task
from tests.support.ollama import MODEL, call, fail, say

WRITE = call("write_file", path="a.txt", content="new\n")


@pytest.fixture
def run(server, tmp_path):
    return lambda task="Write.", project=tmp_path, **options: run_task(
        task, project, **{"host": server.url, "model": MODEL, **options}
    )


def test_a_task_runs_in_the_given_project_and_prints_nothing(run, server, tmp_path, home, monkeypatch, capfd):
    monkeypatch.setenv("PROJECT_DIR", str(home))
    server.script += [WRITE, say("Written.")]
    assert run(mode="edit", check="test -f a.txt") == ("Written.", "answered", ("a.txt",), "passed", None)
    assert (tmp_path / "a.txt").read_text() == "new\n" and capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("trust", "stop_reason"), [(False, "blocked"), (True, "answered")])
def test_a_project_cannot_allow_itself_edits(run, server, tmp_path, caplog, trust, stop_reason):
    (tmp_path / ".coding-agent.toml").write_text('mode = "edit"')
    server.script.append(WRITE)
    assert run(trust=trust).stop_reason == stop_reason
    assert ("mode" in caplog.text, (tmp_path / "a.txt").exists()) == (not trust, trust)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"task": " "}, "empty"),
        ({"mode": "wild"}, "wild"),
        ({"modle": "x"}, "modle"),
        ({"project": "absent"}, "absent"),
    ],
)
def test_wrong_usage_raises(run, wrong, message):
    with pytest.raises(ValueError, match=message):
        run(**wrong)


def test_a_failure_of_the_server_is_in_the_result(run, server):
    missing = run(model="absent")
    assert missing.stop_reason == "error" and "ollama pull absent" in missing.error
    server.script.append(fail("no thanks", 400))
    assert "no thanks" in run().error


def test_importing_it_loads_next_to_nothing():
    code = "import sys; before = {*sys.modules}; from coding_agent import run_task; print(*{*sys.modules} - before)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names == {"coding_agent"}
    assert "asyncio" not in loaded


@pytest.mark.parametrize("protocol", ["native", "guided"])
def test_a_task_loads_no_package_of_an_extra(server, tmp_path, protocol):
    code = (
        "import sys; from coding_agent import run_task; import coding_agent.frontends.terminal.repl;"
        f"run_task('hi', '.', host={server.url!r}, model={MODEL!r}, tool_calls={protocol!r}); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=tmp_path).split()
    assert server.requests and not {"acp", "anthropic", "mcp", "openai"} & set(loaded)
