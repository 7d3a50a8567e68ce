import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

USER_VARIABLES = ("CODING_AGENT_", "XDG_", "GIT_", "OLLAMA_", "OPENAI_", "ANTHROPIC_", "PROJECT_DIR")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the user's settings, or writes to their data."""
    path = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(path))
    for name in [name for name in os.environ if name.startswith(USER_VARIABLES)]:
        monkeypatch.delenv(name)
    return path
