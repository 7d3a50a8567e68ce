from contextlib import closing

import pytest

from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.sandbox import Sandbox


@pytest.fixture
def sandboxed(tmp_path):
    with closing(Sandbox(PathPolicy(tmp_path), "on")) as sandbox:
        if sandbox.state == "off":
            pytest.skip(sandbox.problem)
