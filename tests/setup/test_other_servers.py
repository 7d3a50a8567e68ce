import socket
import sys
from types import SimpleNamespace

import pytest

from coding_agent.core.errors import AgentError
from coding_agent.core.settings import Settings
from coding_agent.providers import hosts
from coding_agent.setup import other_servers, ready_model, run_setup
from coding_agent.setup.doctor import diagnose
from tests.support.hosted import MODEL, ScriptedOpenAI
from tests.support.ollama import ScriptedOllama
from tests.support.site import User


@pytest.fixture(autouse=True)
def silent_port(monkeypatch):
    """Stands in for Ollama's default port."""
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        monkeypatch.setattr(hosts, "OLLAMA_PORT", silent.getsockname()[1])
        yield hosts.OLLAMA_PORT


@pytest.fixture
def running(monkeypatch):
    with ScriptedOpenAI(facts={"owned_by": "llamacpp"}) as server:
        monkeypatch.setattr(other_servers, "USUAL_ADDRESSES", (server.url,))
        yield server


async def settled(settings, user):
    async with ready_model(settings, user) as ready:
        return ready


@pytest.mark.parametrize(("owner", "name"), [("llamacpp", "llama-server"), ("organization_owner", "LM Studio")])
async def test_a_running_server_is_offered_before_a_download_and_only_once(tmp_path, running, site, owner, name):
    running.facts["owned_by"] = owner
    first, second = User(), User(agrees=False)
    for user in (first, second):
        await run_setup(Settings(tmp_path), user, None)
        assert user.said[-1].startswith(f"Ready: {MODEL}")
    assert first.questions == [f"Use {name}, which is running at {running.url} with {MODEL}?"]
    assert not second.questions and not site.contacts
    assert (await diagnose(Settings(tmp_path), second))[0].detail == MODEL


async def test_of_lm_studios_models_the_loaded_one_is_taken(tmp_path, running):
    names = ("text-embedding-nomic", "idle", "busy")
    loaded = [{"key": name, "loaded_instances": [{"id": name}]} for name in names if name != "idle"]
    page = {"data": [{"id": name, "owned_by": "organization_owner"} for name in names], "models": loaded}
    running.describe = lambda exchange: exchange.json(page)
    assert (await settled(Settings(tmp_path), User())).model == "busy"


async def test_a_no_leads_on_to_the_download(tmp_path, running):
    user = User(agrees=False)
    with pytest.raises(AgentError, match="There is no Ollama"):
        await settled(Settings(tmp_path), user)
    assert [question.split()[0] for question in user.questions] == ["Use", "Download"]


@pytest.mark.parametrize("page", [b"<html>", b"[]", b'{"data": 3}', b'{"data": [{"id": "m", "owned_by": "a proxy"}]}'])
async def test_another_program_on_that_port_is_passed_over(tmp_path, running, page):
    running.describe = lambda exchange: exchange.write(page)
    assert await other_servers.offer_other_server(Settings(tmp_path, yes=True), User()) == Settings(tmp_path, yes=True)


async def test_a_server_without_the_named_model_is_passed_over(tmp_path, running):
    assert (await other_servers.offer_other_server(Settings(tmp_path, model="mine"), User())).provider == "ollama"


async def test_nothing_is_looked_for_where_a_host_is_named_or_ollama_is_installed(
    tmp_path, running, silent_port, programs
):
    await other_servers.offer_other_server(Settings(tmp_path, host=f"127.0.0.1:{silent_port}"), User())
    (programs / "ollama").touch(0o755)
    await other_servers.offer_other_server(Settings(tmp_path), User())
    assert not running.contacts


@pytest.mark.parametrize("exit_code", [0, 1])
async def test_the_missing_sdk_is_part_of_the_offer(tmp_path, running, programs, monkeypatch, exit_code):
    python = programs / "python"
    python.write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/asked; exit {exit_code}')
    python.chmod(0o755)
    monkeypatch.setattr(other_servers, "find_spec", lambda _: None)
    monkeypatch.setattr(other_servers, "sys", SimpleNamespace(executable=str(python)))
    user = User()
    if exit_code:
        with pytest.raises(AgentError, match=r"pip could not(?s:.*)\[openai\]"):
            await settled(Settings(tmp_path), user)
    else:
        assert (await settled(Settings(tmp_path), user)).provider == "openai"
    assert "install the openai package" in user.questions[0] and "openai>=" in (tmp_path / "asked").read_text()


@pytest.fixture
def wsl(tmp_path, programs, silent_port, monkeypatch):
    (programs / "ollama.exe").touch(0o755)
    gateway = int.from_bytes(socket.inet_aton("127.0.0.1"), sys.byteorder)
    (tmp_path / "route").write_text(f"Iface\tDestination\tGateway\tFlags\neth0\t00000000\t{gateway:08X}\t0003\n")
    monkeypatch.setattr(other_servers, "ROUTES", tmp_path / "route")
    monkeypatch.setattr(other_servers, "WINDOWS_PORT", silent_port)
    monkeypatch.setattr(other_servers, "platform", SimpleNamespace(release=lambda: "6.6.87.2-microsoft-standard-WSL2"))


async def test_under_wsl_the_ollama_of_windows_is_offered(tmp_path, wsl, monkeypatch):
    with ScriptedOllama() as windows:
        monkeypatch.setattr(other_servers, "WINDOWS_PORT", windows.server_port)
        assert (await settled(Settings(tmp_path), User())).host == windows.url


async def test_under_wsl_an_ollama_that_is_out_of_reach_is_explained_before_a_second_is_offered(tmp_path, wsl):
    user = User(agrees=False)
    with pytest.raises(AgentError):
        await settled(Settings(tmp_path), user)
    assert "networkingMode=mirrored" in user.said[0]
