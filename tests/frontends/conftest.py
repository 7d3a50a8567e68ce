from contextlib import ExitStack

import pytest

from tests.support.ollama import Model, ScriptedOllama
from tests.support.terminal import Terminal


@pytest.fixture
def server():
    models = [Model(capabilities=("completion", "tools", "thinking")), Model("other:30b")]
    with ScriptedOllama(models=models) as server:
        yield server


@pytest.fixture
def repl(tmp_path, server):
    """Open the REPL on a script of replies."""
    with ExitStack() as stack:

        def start(*script, flags=(), environment=None, until=" mode · ", **size):
            server.script.extend(script)
            variables = server.environment | (environment or {})
            terminal = stack.enter_context(Terminal(tmp_path, *flags, environment=variables, **size))
            terminal.wait_for(until)
            return terminal

        yield start
