"""Have a release write down what later versions must keep. Run it in that release's checkout, with its Python:

    PYTHONPATH=. .venv/bin/python tests/released/record.py tests/released/VERSION

What it writes is never edited. A release with a new format gets a folder of its own.
"""

import base64
import inspect
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from unittest.mock import patch

from coding_agent import cli, run_task
from coding_agent.frontends.library import TaskResult
from coding_agent.settings.loading import load_settings
from coding_agent.storage.places import data_dir, project_dir
from tests.released.flags import settings_from
from tests.support.ollama import Model, ScriptedOllama, call, fail, say
from tests.support.terminal import CTRL_C, CTRL_D, Terminal

PROJECT = Path("/tmp/ledger")  # Stored paths are absolute, so they must say nothing of the machine.
FILES = {
    ".coding-agent.toml": 'mode = "edit"\ncheck = "off"\ndiagnostics = false\n',
    "ledger.py": "def total(prices):\r\n    return sum(prices) - 1  # café\r\n",
    "stock.py": "def double(n):\n    return n + 2\n",
}
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
WRITE = call("write_file", path="a.txt", content="x\n")
RUNS = {
    "answered": (
        ["--mode", "edit", "--allow", "echo", "--check", "test -e a.txt"],
        [WRITE, call("run_command", cmd="echo hi"), say("Done ✓", thinking="Hm.")],
    ),
    "blocked": ([], [WRITE]),
    "step_limit": (["--mode", "edit", "--max-steps", "1"], [WRITE, call("list_dir", path=".")]),
    "error": ([], [fail("the model is broken", 400)]),
    "wrong_usage": (["--mode", "fast"], []),
}
COMMAND_LINES = [
    "-C . --yes --trust -p task --no-stdin --output text --continue",
    "-p --output json --resume",
    "-p task --output stream-json --resume 2026",
    "--model m --host h --provider ollama --context 4096 --think on --tool-calls auto",
    "--mode ask --allow a --allow b --add-dir . --add-dir .. --check off --sandbox on --max-steps 3",
    "setup --from owner/model",
    "undo --force",
    "bench --all --output json",
    *cli.SUBCOMMANDS,
]
VARIABLES = {
    "CODING_AGENT_MODEL": "m",
    "OLLAMA_HOST": "box:1",
    "CODING_AGENT_PROVIDER": "ollama",
    "CODING_AGENT_MODE": "plan",
    "CODING_AGENT_TOOL_CALLS": "guided",
    "CODING_AGENT_CONTEXT": "2048",
    "CODING_AGENT_MAX_STEPS": "7",
    "CODING_AGENT_THINK": "max",
    "CODING_AGENT_CHECK": "make test",
    "CODING_AGENT_SANDBOX": "network",
    "CODING_AGENT_STALL_SECONDS": "30",
    "PROJECT_DIR": "/",
}
CONFIG = """\
model = "m"
host = "http://box:1"
provider = "openai"
mode = "auto"
tool-calls = "native"
context = 4096
max_steps = 9
think = "low"
allow = ["pytest", "npm test"]
add-dir = ["/"]
check = "off"
sandbox = "off"
embeddings = false
diagnostics = false
stall-seconds = 600

[mcpServers.notes]
command = "notes-server"
"""


def run(folder, server, *flags):
    command = [sys.executable, "-m", "coding_agent", "--no-stdin", *flags]
    environment = os.environ | server.environment
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


def project_files():
    return {path.name: path.read_bytes().decode() for path in sorted(PROJECT.iterdir())}


def native_conversation(server):
    """In the REPL, since only there can a user trust a project and allow a command for good."""
    server.script += [say(f"It sums the prices. Take these: {list(range(300))}"), say("Yes, one too low."), say("No.")]
    server.script += [say("The user asked about total()."), call("read_file", path="ledger.py")]
    server.script += [call("str_replace", path="ledger.py", old_str=" - 1", new_str="")]
    server.script += [call("run_command", cmd="touch built.txt"), say("The total is right now.")]
    with Terminal(PROJECT, environment=server.environment) as terminal:
        terminal.wait_for("Trust these settings?")
        terminal.send("y")
        terminal.wait_for("edit mode")
        terminal.ask("What does total() do? Never use tabs.", "It sums the prices.")
        terminal.ask("Is it wrong?", "Yes, one too low.")
        terminal.ask("Anything else?", "No.")
        terminal.ask("/compact", "ompacted")
        terminal.send("Fix the café total")
        terminal.wait_for("a always (touch")
        terminal.send("a")
        terminal.wait_for(lambda: "The total is right now." in terminal.text and terminal.idle)
        terminal.press(CTRL_D)
        assert terminal.exit_status() == 0


def rewound_conversation(server):
    """With an image in a message and one in a result, a to-do list, and a message that was taken back."""
    image = PROJECT / "logo.png"
    image.write_bytes(base64.b64decode(PNG))
    server.script += [call("read_file", path="logo.png"), call("todo", items=["[x] Look", "[ ] Redraw the logo"])]
    server.script += [say("It is one pixel."), say("Purple, then.")]
    with Terminal(PROJECT, environment=server.environment) as terminal:
        terminal.wait_for("edit mode")
        terminal.ask("Describe @logo.png for me", "It is one pixel.")
        terminal.ask("Think of it in purple", "Purple, then.")
        terminal.ask("/rewind 2", "back to before message 2")
        terminal.press(CTRL_C + CTRL_D)
        assert terminal.exit_status() == 0
    image.unlink()


def conversation_ids():
    return {file.stem for file in project_dir(PROJECT).glob("conversations/*.jsonl")}


def small_model(body):
    fields = body.get("format", {}).get("properties", {})
    last = body["messages"][-1]
    if "1" in fields:
        return say(json.dumps(dict.fromkeys(fields, "fix")))
    if fields:
        return say(json.dumps({key: field.get("enum", [""])[0] for key, field in fields.items()}))
    if last["role"] == "user":
        return say("It is `double`.")
    if last["content"].startswith("```"):
        return say("def double(n):\n    return n * 2")
    return say("stock.py`")


def record_data(target):
    PROJECT.mkdir()
    for name, text in FILES.items():
        (PROJECT / name).write_bytes(text.encode())
    states = [project_files()]
    with ScriptedOllama(models=[Model(capabilities=("completion", "tools", "thinking", "vision"))]) as server:
        native_conversation(server)
        [native] = conversation_ids()
        rewound_conversation(server)
        [rewound] = conversation_ids() - {native}
        states.append(project_files())
        server.script += [small_model] * 20
        task = "fix double(), it gives 7 for 5"
        guided = json.loads(run(PROJECT, server, "--tool-calls", "guided", "--output", "json", "-p", task).stdout)
        states.append(project_files())
        assert guided["files_changed"] == ["stock.py"], guided
        run(PROJECT, server, "index").check_returncode()
    state = project_dir(PROJECT)
    for file in state.glob("*.sqlite"):
        with closing(sqlite3.connect(file)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    for file in [*state.glob("*.json"), *state.glob("*.sqlite"), *state.glob("conversations/*.jsonl")]:
        (target / "state" / file.relative_to(state)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target / "state" / file.relative_to(state))
    shutil.copyfile(data_dir() / "preferences.json", target / "preferences.json")
    shutil.rmtree(PROJECT)
    conversations = {"native": native, "rewound": rewound, "guided": guided["session"]}
    return {"path": str(PROJECT), "server": server.url, "conversations": conversations, "files_by_turn": states}


def record_run(flags, script, form):
    with tempfile.TemporaryDirectory() as folder, ScriptedOllama(*script) as server:
        flags = [*flags, "--sandbox", "off", "--output", form, "-p", "Go."]
        finished = run(folder, server, *flags)
    lines = [json.loads(line) for line in finished.stdout.splitlines()]
    replies = [{name: value for name, value in asdict(reply).items() if value} for reply in script]
    return {"flags": flags, "replies": replies, "status": finished.returncode, "stdout": lines}


def record_settings(variables, config):
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, variables):
        Path(folder, ".coding-agent.toml").write_text(config)
        settings = asdict(load_settings({}, Path(folder), trust=True))
    if "PROJECT_DIR" not in variables:
        del settings["project"]
    return {"variables": variables, "config": config, "settings": settings}


def record_flags(line):
    with tempfile.TemporaryDirectory() as folder:
        return settings_from(line, Path(folder))


def record_interface():
    runs = {name: record_run(*RUNS[name], "json") for name in RUNS}
    return {
        "command_lines": COMMAND_LINES,
        "flags": {line: record_flags(line) for line in COMMAND_LINES if line != "acp"},
        "settings": [record_settings({}, ""), record_settings(VARIABLES, ""), record_settings({}, CONFIG)],
        "run_task": [
            str(each.replace(annotation=each.empty)) for each in inspect.signature(run_task).parameters.values()
        ],
        "task_result": TaskResult._fields,
        "runs": runs | {"stream": record_run(*RUNS["answered"], "stream-json")},
    }


if __name__ == "__main__":
    target = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as home:
        os.environ["HOME"] = home
        for name, fields in {"project": record_data(target), "interface": record_interface()}.items():
            (target / f"{name}.json").write_text(json.dumps(fields, indent=1, default=str) + "\n")
