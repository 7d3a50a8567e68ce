import socket

import pytest

from coding_agent.core.settings import Settings
from coding_agent.setup.doctor import diagnose
from coding_agent.workspace.sandbox import confinement
from tests.support.hosted import ScriptedOpenAI
from tests.support.ollama import Model, ScriptedOllama, say
from tests.support.site import User


async def findings(settings):
    found = {finding.name: finding for finding in await diagnose(settings, User())}
    assert all(finding.ok or finding.remedy for finding in found.values())
    return found


async def test_everything_that_a_run_needs_is_checked(tmp_path):
    with ScriptedOllama(say("one two three four"), models=[Model(parameters=3 * 10**9)]) as server:
        found = await findings(server.settings(tmp_path))
    assert list(found) == ["server", "tuning", "model", "window", "speed", "processor", "protocol", "sandbox", "rg"]
    assert "writes 40.0 tokens" in found["speed"].detail and found["processor"].detail == "CPU only"
    assert found["protocol"].detail.startswith("guided: ") and not found["rg"].ok


@pytest.mark.parametrize(
    ("version", "old", "line"), [("0.24.0", True, "OLLAMA_FLASH_ATTENTION=0"), ("0.40.19", False, "_CACHE_RAM=953")]
)
async def test_the_users_own_server_gets_advice_that_suits_its_version(tmp_path, version, old, line):
    with ScriptedOllama() as server:
        server.version = version
        found = await findings(server.settings(tmp_path))
    assert ("too old" in found["server"].remedy) == old and line in found["tuning"].remedy


async def test_a_small_window_and_a_split_between_gpu_and_cpu_need_fixing(tmp_path):
    with ScriptedOllama() as server:
        running = {"name": Model.name, "size": 100, "size_vram": 60}
        server.on_ps = lambda exchange: exchange.json({"models": [running]})
        found = await findings(server.settings(tmp_path, context=4096))
    assert not found["window"].ok and not found["processor"].ok and "60%" in found["processor"].detail


async def test_a_missing_server_or_model_does_not_hide_the_rest(tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        found = await findings(Settings(tmp_path, host=f"127.0.0.1:{silent.getsockname()[1]}"))
    assert list(found) == ["server", "sandbox", "rg"] and "coding-agent setup" in found["server"].remedy
    with ScriptedOllama() as server:
        found = await findings(server.settings(tmp_path, model="absent"))
    assert found["server"].ok and "ollama pull absent" in found["model"].remedy


async def test_a_missing_language_server_gets_a_hint_but_is_no_fault(tmp_path):
    (tmp_path / "main.go").write_text("package main\n")
    with ScriptedOllama() as server:
        found = await findings(server.settings(tmp_path))
    assert found["go"].ok and "gopls" in found["go"].remedy and "python" not in found


async def test_on_ubuntu_the_apparmor_profile_is_the_remedy(tmp_path, programs, monkeypatch):
    (programs / "bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    (programs / "bwrap").chmod(0o755)
    (programs / "restricted").write_text("1\n")
    monkeypatch.setattr(confinement, "_APPARMOR_SWITCH", programs / "restricted")
    with ScriptedOllama() as server:
        found = (await findings(server.settings(tmp_path)))["sandbox"]
    assert not found.ok and "uid map" in found.detail and "/etc/apparmor.d/bwrap-userns-restrict" in found.remedy


async def test_another_provider_is_checked_too(tmp_path):
    with ScriptedOpenAI() as server:
        found = await findings(server.settings(tmp_path))
    assert found["window"].detail == "32,768 tokens" and found["protocol"].detail.startswith("native")
