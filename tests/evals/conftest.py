import shutil
import sys
from pathlib import Path

import pytest

from evals import downloads


@pytest.fixture
def tools(monkeypatch):
    """Tests download nothing: our own environment stands in for the evals' pinned pytest."""
    if not shutil.which("bwrap"):
        pytest.skip("the evals need bubblewrap")

    def not_fetched(*_):
        pytest.skip("`python -m evals --verify` fetches the tools that this needs")

    monkeypatch.setattr(downloads, "python_tools", lambda: Path(sys.prefix))
    once = downloads._once
    monkeypatch.setattr(downloads, "_once", lambda name, _: once(name, not_fetched))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
