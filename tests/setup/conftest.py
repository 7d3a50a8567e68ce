import shutil
from types import SimpleNamespace

import pytest

from coding_agent.providers.hardware import GB, Hardware
from coding_agent.providers.ollama import models
from coding_agent.setup import doctor, install, other_servers, server
from tests.support.site import Site


@pytest.fixture(autouse=True)
def site(monkeypatch):
    """Stands in for GitHub and Hugging Face, so that no test reaches either."""
    with Site() as site:
        monkeypatch.setenv("HF_ENDPOINT", site.url)
        monkeypatch.delenv("HF_TOKEN", raising=False)
        monkeypatch.setattr(install, "RELEASE", f"{site.url}/release")
        monkeypatch.setattr(other_servers, "USUAL_ADDRESSES", ())
        yield site


@pytest.fixture(autouse=True)
def programs(tmp_path_factory, monkeypatch):
    """The only folder on PATH."""
    folder = tmp_path_factory.mktemp("bin")
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr(server, "MACOS_APP", str(folder))
    return folder


@pytest.fixture(autouse=True)
def disk(monkeypatch):
    """A machine with 16 GB of memory, no GPU, and a disk whose room a test may change."""
    disk = SimpleNamespace(free=100 * GB)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    for module in (models, install, server, doctor):
        monkeypatch.setattr(module, "this_machine", lambda: Hardware(16 * GB))
    return disk
