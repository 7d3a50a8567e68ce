"""A task on a local model contacts nothing but the model's server."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.ollama import Model, ScriptedOllama, call, say

# Python reports every connection, datagram and name look-up to an audit hook, whichever library makes it.
WATCHED = """
import json, runpy, sys

record = open(sys.argv.pop(1), "w", buffering=1)

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg") and arguments[1] is not None:
        print(json.dumps(arguments[1], default=str), file=record)
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        print(json.dumps(arguments[:2], default=str), file=record)

sys.addaudithook(watch)
runpy.run_module("coding_agent", run_name="__main__")
"""
WORK = (
    call("search_code", query="where is the total worked out"),
    call("read_file", path="cart.py"),
    call("str_replace", path="cart.py", old_str="1", new_str="2"),
    call("run_command", cmd="cat cart.py"),
    say("Done."),
)


@pytest.mark.parametrize(("protocol", "script"), [("native", WORK), ("guided", ())])
def test_only_the_models_server_is_contacted(tmp_path, home, protocol, script):
    (tmp_path / "cart.py").write_text("def total():\n    return 1\n")
    models = [Model(), Model("embed:small", capabilities=("embedding",), size=2**20)]
    with ScriptedOllama(*script, models=models) as server, ScriptedOllama() as proxy:
        proxies = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), proxy.url) | {"no_proxy": ""}
        flags = ["--mode", "auto", "--tool-calls", protocol, "--no-stdin", "-p", "What does total return?"]
        command = [sys.executable, "-c", WATCHED, home / "contacts", *flags]
        environment = os.environ | server.environment | proxies
        finished = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120)
    assert finished.returncode == 0, finished.stderr
    assert server.requests and not server.script and not proxy.contacts
    contacts = {tuple(json.loads(line)) for line in (home / "contacts").read_text().splitlines()}
    assert contacts == {("127.0.0.1", server.server_port)}
