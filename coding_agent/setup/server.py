"""Using the Ollama that is running, or else starting one. Only one that we started is ever stopped."""

import asyncio
import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from coding_agent.core.errors import AgentError
from coding_agent.core.settings import Settings
from coding_agent.providers.ollama.client import Client
from coding_agent.providers.ollama.failures import Unreachable
from coding_agent.setup.disk import partial_pulls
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


@asynccontextmanager
async def running_server(client: Client, settings: Settings, ui: SetupUI) -> AsyncIterator[None]:
    address = urlsplit(client.url)
    if not client.local or address.scheme != "http" or address.path:
        yield
        return
    lock_file = data_dir() / f"ollama-{address.port}.lock"
    keeper = None
    lock = os.open(lock_file, os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        await asyncio.to_thread(fcntl.flock, lock, fcntl.LOCK_SH)
        if not await _answers(client):
            program = find_program() or await _install(client, settings, ui)
            ui.say(f"Starting Ollama at {client.address}. It stops when coding-agent does.")
            keeper = _start(program, f"{address.scheme}://{address.netloc.rpartition('@')[2]}", lock_file)
            await _wait_until_up(client, keeper)
        yield
    finally:
        if _leave(lock) and keeper:
            with suppress(subprocess.TimeoutExpired):
                await asyncio.to_thread(keeper.wait, STOP_SECONDS)


def _log_file() -> Path:
    return data_dir() / "ollama.log"


async def _answers(client: Client) -> bool:
    try:
        await client.ask("version")
    except Unreachable:
        return False
    return True


async def _install(client: Client, settings: Settings, ui: SetupUI) -> str:
    from coding_agent.setup.install import install_ollama

    ui.say(f"No server answers at {client.address}, and Ollama is not installed.")
    if await install_ollama(own_folder(), settings, ui) and (program := find_program()):
        return program
    raise AgentError(f"There is no Ollama at {client.address}. Run `coding-agent setup`, or name a server with --host.")


def _start(program: str, host: str, lock_file: Path) -> subprocess.Popen[bytes]:
    # As it starts, Ollama deletes half-pulled models unless it is told not to.
    environment = os.environ | {"OLLAMA_HOST": host} | ({"OLLAMA_NOPRUNE": "1"} if partial_pulls() else {})
    command = [sys.executable, "-I", str(Path(__file__).with_name("keeper.py")), str(lock_file), program, "serve"]
    with _log_file().open("wb") as log:
        return subprocess.Popen(
            command,
            cwd=data_dir(),
            env=environment,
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
                if await _answers(client):
                    return
                if ended:
                    break
                await asyncio.sleep(0.05)
    last_line = _log_file().read_text(errors="replace").strip().rpartition("\n")[2][:300]
    raise AgentError(f"Ollama did not start at {client.address}: {last_line or 'no output'}. See {_log_file()}.")


def _leave(lock: int) -> bool:
    """Give up our share of the server, and tell whether it was the last."""
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    finally:
        os.close(lock)
    return True
