import subprocess
import sys

import pytest

from coding_agent.core.errors import AgentError
from coding_agent.providers.hardware import GB, Hardware
from coding_agent.providers.ollama import models
from coding_agent.setup import ready_model, run_setup
from coding_agent.setup.pulling import FALLBACK_GGUF, FALLBACK_WEIGHTS, recommendations
from tests.support.ollama import Model, ScriptedOllama
from tests.support.site import User

RECOMMENDED = "qwen3:4b-instruct"


@pytest.fixture
def bare():
    with ScriptedOllama(models=[], registry=[Model(RECOMMENDED), Model("mine:7b")]) as server:
        yield server


@pytest.mark.parametrize(
    ("hardware", "name"),
    [
        (Hardware(4 * GB), "qwen2.5-coder:1.5b"),
        (Hardware(16 * GB), RECOMMENDED),
        (Hardware(16 * GB, 10 * GB), "qwen3.5:9b"),
        (Hardware(64 * GB, 12 * GB), "gemma4:12b"),
        (Hardware(16 * GB, 24 * GB), "qwen3.8:27b"),
        (Hardware(32 * GB, 8 * GB), "qwen3-coder:30b"),
        (Hardware(32 * GB, 17 * GB), "gpt-oss:20b"),
        (None, RECOMMENDED),
    ],
)
def test_the_recommendation_fits_the_machine(hardware, name):
    assert recommendations(hardware)[0].name == name


async def test_a_first_run_offers_a_model_with_its_size_and_pulls_it(bare, tmp_path):
    user = User()
    async with ready_model(bare.settings(tmp_path), user) as ready:
        assert ready.model == RECOMMENDED and list(bare.models) == [RECOMMENDED]
    assert "2.5 GB" in user.questions[0] and user.bars == [0, 0.5, 1]


async def test_yes_consents_and_a_named_model_is_the_one_pulled(bare, tmp_path):
    user = User(agrees=False)
    await run_setup(bare.settings(tmp_path, model="mine:7b", yes=True), user, None)
    assert list(bare.models) == ["mine:7b"] and not user.questions and "Ready: mine:7b" in user.said[-1]


@pytest.mark.parametrize(("agrees", "free", "advice"), [(False, 100, "coding-agent setup"), (True, 1, "1.0 GB free")])
async def test_nothing_is_pulled_without_consent_or_room(bare, tmp_path, disk, agrees, free, advice):
    disk.free = free * GB
    with pytest.raises(AgentError, match=advice):
        await run_setup(bare.settings(tmp_path), User(agrees), None)
    assert not bare.models


async def test_a_server_too_old_for_the_best_model_gets_the_next_best(bare, tmp_path, site, monkeypatch):
    monkeypatch.setattr(models, "this_machine", lambda: Hardware(16 * GB, 12 * GB))
    bare.registry |= {"gemma4:12b": Model("gemma4:12b", requires="0.30.4"), "qwen3.5:9b": Model("qwen3.5:9b")}
    user = User()
    async with ready_model(bare.settings(tmp_path, yes=True), user) as ready:
        assert ready.model == "qwen3.5:9b" and not site.contacts
    assert "too old to pull gemma4:12b" in "".join(user.said)


async def test_a_named_model_that_needs_a_newer_server_of_the_users_says_so(bare, tmp_path):
    bare.registry["new:9b"] = Model("new:9b", requires="0.30.4")
    with pytest.raises(AgentError, match=r"too old.*ollama\.com/download"):
        await run_setup(bare.settings(tmp_path, model="new:9b"), User(), None)


async def test_a_mistyped_name_is_not_replaced_by_another_model(bare, tmp_path, site):
    with pytest.raises(AgentError, match="could not pull mien:7b"):
        await run_setup(bare.settings(tmp_path, model="mien:7b"), User(), None)
    assert not site.contacts


@pytest.mark.parametrize(
    ("repository", "files"),
    [
        (FALLBACK_GGUF, {"m-Q4_K_M.gguf": b"GGUF"}),
        (FALLBACK_WEIGHTS, {"model.safetensors": b"w", "config.json": b"{}"}),
    ],
)
async def test_without_the_registry_smollm3_comes_from_hugging_face(bare, tmp_path, site, repository, files):
    bare.registry.clear()
    site.publish(repository, files)
    async with ready_model(bare.settings(tmp_path), User()) as ready:
        assert ready.model == "smollm3" and bare.created[0]["files"].keys() == files.keys()


def test_the_ollama_package_is_imported_only_to_pull_and_survives_odd_variables(bare, home):
    program = """
import asyncio, pathlib, sys
from coding_agent.core.settings import Settings
from coding_agent.setup import run_setup
class Quiet:
    say = progress = lambda *_: None
asyncio.run(run_setup(Settings(pathlib.Path(), host=sys.argv[1], model="mine:7b", yes=True), Quiet(), None))
print("ollama" in sys.modules)
"""
    variables = {"HOME": str(home), "OLLAMA_HOST": "::1", "ALL_PROXY": "socks5h://127.0.0.1:1"}
    command = [sys.executable, "-c", program, bare.url]
    assert [subprocess.check_output(command, env=variables).strip() for _ in range(2)] == [b"True", b"False"]
