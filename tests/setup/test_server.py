import asyncio
import hashlib
import io
import json
import platform
import socket
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from coding_agent.core.errors import AgentError
from coding_agent.core.settings import Settings
from coding_agent.providers.hardware import GB, Hardware
from coding_agent.setup import install, ready_model, run_setup, server
from coding_agent.setup.disk import APP_DATABASE
from coding_agent.setup.doctor import diagnose
from coding_agent.setup.install import archive_names, tarfile
from coding_agent.setup.server import find_program, own_folder, running_server
from tests.support.ollama import ScriptedOllama
from tests.support.site import User

OLLAMA = f"""#!{sys.executable}
import json, os, pathlib, sys, time
sys.path.insert(0, {str(Path(__file__).parents[2])!r})
from tests.support.ollama import Model, ScriptedOllama
pathlib.Path.home().joinpath("environment.json").write_text(json.dumps(dict(os.environ)))
ScriptedOllama.port = int(os.environ["OLLAMA_HOST"].rpartition(":")[2])
ScriptedOllama.version = "0.24.0"
ScriptedOllama(registry=[Model("new:9b", requires="0.30.4")])
time.sleep(60)
"""
NEWER = OLLAMA.replace("0.24.0", "0.40.19")
MICROMAMBA = f"""#!{sys.executable}
import pathlib, sys
program = pathlib.Path(sys.argv[sys.argv.index("--prefix") + 1], "bin", "ollama")
program.parent.mkdir(parents=True)
program.write_text({OLLAMA!r})
program.chmod(0o755)
"""


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def settings(tmp_path, port):
    return Settings(tmp_path, host=f"127.0.0.1:{port}")


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def put_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def publish_release(site, member="bin/ollama", checksum=None, name=None):
    name, packed = name or archive_names(platform.system(), platform.machine(), False)[0], io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:zst") as archive:
        info = tarfile.TarInfo(member)
        info.size, info.mode = len(NEWER.encode()), 0o755
        archive.addfile(info, io.BytesIO(NEWER.encode()))
    line = f"{checksum or hashlib.sha256(packed.getvalue()).hexdigest()}  ./{name}\n"
    sums = site.files.get("/release/sha256sum.txt", b"") + line.encode()
    site.files |= {f"/release/{name}": packed.getvalue(), "/release/sha256sum.txt": sums}


async def test_a_running_server_is_used_in_silence_and_left_running(tmp_path):
    user = User()
    with ScriptedOllama() as running:
        async with ready_model(running.settings(tmp_path), user) as ready:
            assert ready == running.settings(tmp_path)
        assert listening(running.server_port) and not (user.said or user.questions or running.loaded)


async def test_an_installed_server_is_started_and_stopped(settings, port, programs):
    put_program(programs / "ollama", OLLAMA)
    async with ready_model(settings, User(agrees=False)):
        assert listening(port)
    assert not listening(port)


async def test_doctor_starts_an_installed_server_for_its_checks(settings, port, programs):
    put_program(programs / "ollama", OLLAMA)
    found, model, *_ = await diagnose(settings, User(agrees=False))
    assert found.ok and model.name == "model" and model.ok and not listening(port)


async def test_a_server_of_ours_lasts_until_its_last_user_leaves(settings, port, programs):
    put_program(programs / "ollama", OLLAMA)
    first = ready_model(settings, User())
    await first.__aenter__()
    async with ready_model(settings, User()):
        await first.__aexit__(None, None, None)
        await asyncio.sleep(0.1)
        assert listening(port)
    async with asyncio.timeout(20):
        while listening(port):
            await asyncio.sleep(0.01)


async def test_a_server_that_fails_to_start_says_why(settings, programs):
    put_program(programs / "ollama", "#!/bin/sh\necho 'Error: no permission' >&2; exit 1")
    with pytest.raises(AgentError, match=rf"{settings.host}: Error: no permission"):
        await ready_model(settings, User()).__aenter__()


async def test_without_consent_nothing_is_fetched(settings, site):
    with pytest.raises(AgentError, match=settings.host):
        await ready_model(settings, User(agrees=False)).__aenter__()
    assert not site.contacts


async def test_the_makers_build_comes_first_since_it_is_the_newest(settings, programs, site, home):
    put_program(programs / "micromamba", MICROMAMBA)
    publish_release(site)
    async with running_server(settings, User()) as started:
        assert await started.client.version() == (0, 40, 19) and Path(find_program()).is_relative_to(home)


async def test_conda_forges_build_is_installed_where_github_cannot_be_reached(settings, port, programs):
    put_program(programs / "micromamba", MICROMAMBA)
    user = User()
    async with ready_model(settings, user):
        assert listening(port) and len(user.questions) == 2 and "404" in "".join(user.said)


@pytest.fixture
def our_old_ollama():
    put_program(own_folder() / "bin/ollama", OLLAMA)
    (own_folder() / "complete").touch()
    return own_folder() / "bin/ollama"


async def test_setup_upgrades_our_own_ollama_and_an_ordinary_run_does_not(settings, site, our_old_ollama):
    publish_release(site)
    async with ready_model(settings, User()):
        assert not site.contacts
    await run_setup(settings, User(), None)
    assert our_old_ollama.read_text() == NEWER and not own_folder().with_name("ollama.previous").exists()


async def test_a_model_that_needs_a_newer_ollama_leads_to_its_upgrade(settings, port, site, our_old_ollama):
    publish_release(site)
    async with ready_model(replace(settings, model="new:9b"), User()) as ready:
        assert ready.model == "new:9b" and our_old_ollama.read_text() == NEWER
    assert not listening(port)


@pytest.mark.parametrize("obstacle", ["declined", "bad archive", "none newer"])
async def test_an_upgrade_that_does_not_happen_leaves_the_old_one_working(
    settings, programs, site, our_old_ollama, obstacle
):
    put_program(programs / "conda", "#!/bin/sh\necho 'nothing provides it'; exit 1")
    publish_release(site, "../bin/ollama" if obstacle == "bad archive" else "bin/ollama")
    if obstacle == "none newer":
        site.redirects["/release/sha256sum.txt"] = "/download/v0.24.0/sums"
        site.files["/download/v0.24.0/sums"] = site.files["/release/sha256sum.txt"]
    user = User(agrees=obstacle != "declined")
    await run_setup(settings, user, None)
    assert our_old_ollama.read_text() == OLLAMA and user.questions and user.said[-1].startswith("Ready")


async def test_no_upgrade_of_the_users_own_ollama_or_of_one_in_use(settings, programs, site, our_old_ollama):
    publish_release(site)
    async with running_server(settings, User()) as ours, running_server(settings, User()):
        assert not await ours.upgrade()
    put_program(programs / "ollama", OLLAMA)
    await run_setup(settings, User(), None)
    assert not site.contacts


async def environment_of_the_server(settings):
    async with running_server(settings, User()):
        return json.loads((Path.home() / "environment.json").read_text())


@pytest.mark.parametrize(
    ("shipped", "gpu_memory", "flash_attention"),
    [
        (["libggml-base.so"], 0, "0"),
        (["libggml-base.so"], 8 * GB, None),
        (["libggml-base.so", "llama-server"], 0, None),
    ],
)
async def test_a_server_that_we_start_is_tuned_but_the_users_variables_hold(
    settings, programs, monkeypatch, shipped, gpu_memory, flash_attention
):
    monkeypatch.setattr(server, "this_machine", lambda: Hardware(16 << 30, gpu_memory))
    monkeypatch.setenv("LLAMA_ARG_SPEC_TYPE", "none")
    put_program(programs / "ollama", OLLAMA)
    for name in shipped:
        put_program(programs / "lib/ollama" / name, "")
    environment = await environment_of_the_server(settings)
    assert (environment["LLAMA_ARG_CACHE_RAM"], environment["LLAMA_ARG_SPEC_TYPE"]) == ("1024", "none")
    assert environment.get("OLLAMA_FLASH_ATTENTION") == flash_attention


@pytest.mark.parametrize(("chosen", "used"), [("disk", "disk"), ("unplugged", ".ollama/models")])
async def test_the_folder_that_was_chosen_in_the_macos_app_holds_the_models(settings, programs, home, chosen, used):
    put_program(programs / "ollama", OLLAMA)
    (home / "disk").mkdir()
    (home / APP_DATABASE).parent.mkdir(parents=True)
    with closing(sqlite3.connect(home / APP_DATABASE)) as database, database:
        database.execute("CREATE TABLE settings (id INTEGER PRIMARY KEY, models TEXT NOT NULL DEFAULT '')")
        database.execute("INSERT INTO settings VALUES (1, ?)", [str(home / chosen)])
    assert (await environment_of_the_server(settings))["OLLAMA_MODELS"] == str(home / used)


async def test_an_amd_card_gets_its_libraries_too(settings, site, tmp_path, monkeypatch):
    monkeypatch.setattr(install, "this_machine", lambda: Hardware(16 * GB, 16 * GB, amd=True))
    monkeypatch.setattr(install, "platform", SimpleNamespace(system=lambda: "Linux", machine=lambda: "x86_64"))
    publish_release(site, name="ollama-linux-amd64.tar.zst")
    publish_release(site, "lib/ollama/rocm/hip.so", name="ollama-linux-amd64-rocm.tar.zst")
    assert await install.install_ollama(tmp_path / "ollama", settings, User())
    assert all((tmp_path / "ollama" / path).exists() for path in ("bin/ollama", "lib/ollama/rocm/hip.so"))


@pytest.mark.parametrize("fault", [{"checksum": "0" * 64}, {"member": "../bin/ollama"}])
async def test_a_faulty_archive_is_never_run(settings, site, home, fault):
    publish_release(site, **fault)
    with pytest.raises(AgentError, match=r"checksum|There is no Ollama"):
        await ready_model(settings, User()).__aenter__()
    assert find_program() is None and not [path for path in home.rglob("ollama") if path.is_file()]
