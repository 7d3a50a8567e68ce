import os
import subprocess
import sys

import pytest


@pytest.fixture
def run():
    def run(folder, server, *flags, stdin=subprocess.DEVNULL):
        command = [sys.executable, "-m", "coding_agent", *flags]
        environment = os.environ | {"OLLAMA_HOST": server.url}
        options = {"stdin": stdin, "capture_output": True, "text": True, "timeout": 120}
        return subprocess.run(command, cwd=folder, env=environment, check=False, **options)

    return run
