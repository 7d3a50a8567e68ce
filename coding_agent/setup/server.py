"""Using the Ollama that is running, or else starting one. Only one that we started is ever stopped."""

import asyncio
import fcntl
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from coding_agent.core.errors import AgentError
from coding_agent.core.settings import Settings
from coding_agent.providers.hardware import is_apple_silicon, this_machine
from coding_agent.providers.ollama.client import Client
from coding_agent.providers.ollama.errors import Unreachable
from coding_agent.setup.disk import models_folder, partial_pulls
from coding_agent.setup.tuning import llama_server_settings, old_runner_settings
from coding_agent.setup.ui import SetupUI
from coding_agent.storage.places import data_dir

MACOS_APP = "/Applications/Ollama.app/Contents/Resources"
START_SECONDS = 60
STOP_SECONDS = 15


def own_folder() -> Path:
    """Where we install Ollama."""
    return data_dir() / "ollama"


def find_program() -> str | None:
    """The user's own Ollama, else ours if its installation was finished."""
    ours = own_folder()
    folders = [MACOS_APP, *([ours / "bin", ours] if (ours / "complete").exists() else [])]
    return shutil.which("ollama") or shutil.which("ollama", path=os.pathsep.join(map(str, folders)))


def helper_folders(program: str) -> list[Path]:
    """Where an Ollama keeps its libraries, and the programs of llama.cpp that it ships."""
    home = Path(program).resolve().parent
    return [home.parent / "lib" / "ollama", home / "lib" / "ollama", home]


class Server:
    """Our share of the server at an address. Each agent that uses it holds a shared lock, which `keeper` watches."""

    def __init__(self, client: Client, settings: Settings, ui: SetupUI) -> None:
        self.client = client
        self.program: str | None = None  # Set if we started it.
        self._settings, self._ui = settings, ui
        self._address = urlsplit(client.url)
        self._lock_file = data_dir() / f"ollama-{self._address.port}.lock"
        self._lock: int | None = None
        self._keeper: subprocess.Popen[bytes] | None = None
        self._just_installed = False

    @property
    def startable(self) -> bool:
        return self.client.local and self._address.scheme == "http" and not self._address.path

    @property
    def upgradable(self) -> bool:
        """Whether we installed it, and not only just now, when we took the newest that could be had."""
        return bool(self.program and Path(self.program).is_relative_to(own_folder())) and not self._just_installed

    async def join(self) -> None:
        """Start the server unless it answers, installing it first if need be."""
        self._lock = os.open(self._lock_file, os.O_RDONLY | os.O_CREAT, 0o600)
        await asyncio.to_thread(fcntl.flock, self._lock, fcntl.LOCK_SH)
        if await answers(self.client):
            return
        program = find_program() or await self._install()
        if not self.program:
            self._ui.say(f"Starting Ollama at {self.client.address}. It stops when coding-agent does.")
        self.program = program
        self._keeper = _start(program, f"http://{self._address.netloc.rpartition('@')[2]}", self._lock_file)
        await _wait_until_up(self.client, self._keeper)

    async def leave(self) -> bool:
        """Give up our share, and tell whether it was the last. A server that we started then stops."""
        lock, self._lock = self._lock, None
        if lock is None or not _release(lock):
            return False
        if self._keeper:
            with suppress(subprocess.TimeoutExpired):
                await asyncio.to_thread(self._keeper.wait, STOP_SECONDS)
        return True

    async def upgrade(self) -> bool:
        """Offer to replace our own Ollama with the newest, and tell whether a newer one now runs."""
        from coding_agent.setup.install import install_ollama

        if not self.upgradable:
            return False
        version = await self.client.version()
        if await self.leave():
            await install_ollama(own_folder(), self._settings, self._ui, newer_than=version)
        else:
            self._ui.say("Another coding-agent is using Ollama. To upgrade it, end that one first.")
        self._just_installed = True
        await self.join()
        return await self.client.version() > version

    async def _install(self) -> str:
        from coding_agent.setup.install import install_ollama

        address = self.client.address
        self._ui.say(f"No server answers at {address}, and Ollama is not installed.")
        if await install_ollama(own_folder(), self._settings, self._ui) and (program := find_program()):
            self._just_installed = True
            return program
        advice = "Run `coding-agent setup`, get it from https://ollama.com/download, or name a server with --host."
        raise AgentError(f"There is no Ollama at {address}. {advice}")


@asynccontextmanager
async def running_server(settings: Settings, ui: SetupUI) -> AsyncIterator[Server]:
    async with Client(settings.host) as client:
        server = Server(client, settings, ui)
        try:
            if server.startable:
                await server.join()
            yield server
        finally:
            await server.leave()


def _log_file() -> Path:
    return data_dir() / "ollama.log"


async def answers(client: Client) -> bool:
    try:
        await client.ask("version")
    except Unreachable:
        return False
    return True


def _environment(program: str, host: str) -> dict[str, str]:
    """Return the environment for a server that we start. What the user has set holds over our tuning."""
    tuning = llama_server_settings(this_machine())
    if _has_old_runners(program):
        tuning |= old_runner_settings(this_machine())
    if partial_pulls():  # As it starts, Ollama deletes half-pulled models unless it is told not to.
        tuning["OLLAMA_NOPRUNE"] = "1"
    return tuning | os.environ | {"OLLAMA_HOST": host, "OLLAMA_MODELS": str(models_folder())}


def _has_old_runners(program: str) -> bool:
    """Told by its files, since the environment is settled before the server can be asked for its version."""
    libraries = next((folder for folder in helper_folders(program) if any(folder.glob("libggml-*"))), None)
    return libraries is not None and not (libraries / "llama-server").exists()


def _start(program: str, host: str, lock_file: Path) -> subprocess.Popen[bytes]:
    serve = [program, "serve"]
    if is_apple_silicon() and platform.machine() != "arm64":  # Or it would run under Rosetta as we do, without the GPU.
        serve = ["/usr/bin/arch", "-arm64", "-x86_64", *serve]
    command = [sys.executable, "-I", str(Path(__file__).with_name("keeper.py")), str(lock_file), *serve]
    with _log_file().open("wb") as log:
        return subprocess.Popen(
            command,
            cwd=data_dir(),
            env=_environment(program, host),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,  # Ctrl-C ends a turn, not the server.
        )


async def _wait_until_up(client: Client, keeper: subprocess.Popen[bytes]) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(START_SECONDS):
            while True:
                ended = keeper.poll() is not None  # Ours ends at once if another agent's took the port first.
                if await answers(client):
                    return
                if ended:
                    break
                await asyncio.sleep(0.05)
    last_line = _log_file().read_text(errors="replace").strip().rpartition("\n")[2][:300]
    raise AgentError(f"Ollama did not start at {client.address}: {last_line or 'no output'}. See {_log_file()}.")


def _release(lock: int) -> bool:
    """Close the lock, and tell whether nobody else held it."""
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    finally:
        os.close(lock)
    return True
