"""Installing Ollama in a folder of the user's, with no need for root."""

import asyncio
import os
import platform
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx

from coding_agent.core.errors import AgentError
from coding_agent.core.settings import Settings
from coding_agent.providers.hardware import GB, gigabytes, this_machine
from coding_agent.providers.ollama.versions import Version, parse_version, version_text
from coding_agent.setup.disk import NoRoom, require_space
from coding_agent.setup.downloads import RemoteFile, Unavailable, download, web
from coding_agent.setup.ui import SetupUI, consents
from coding_agent.workspace.running.processes import run_process

if sys.version_info >= (3, 14):
    import tarfile
else:
    from backports.zstd import tarfile

RELEASE = "https://github.com/ollama/ollama/releases/latest/download"
CONDA_TOOLS = ("micromamba", "mamba", "conda", "pixi")
CONDA_SECONDS = 1800
UNPACKED_RATIO = 3


class UpToDate(AgentError):
    """There is no newer release."""


async def install_ollama(folder: Path, settings: Settings, ui: SetupUI, newer_than: Version = ()) -> bool:
    """Return whether it was installed. The makers' build comes first, since conda-forge's can be months behind."""
    ways = [partial(_from_makers, folder, newer_than, settings, ui)]
    if tool := next(filter(None, map(shutil.which, CONDA_TOOLS)), None):
        ways.append(partial(_from_conda_forge, tool, folder, newer_than, settings, ui))
    for way in ways:
        try:
            if await way():
                return True
        except UpToDate as news:
            ui.say(str(news))
            return False
        except (Unavailable, NoRoom) as problem:
            ui.say(str(problem))
    return False


@contextmanager
def _replacing(folder: Path) -> Iterator[None]:
    """Set a folder aside while a new one is built in its place.

    What was in the folder comes back unless the new one is finished. A conda prefix cannot be built elsewhere.
    """
    previous = folder.with_name(f"{folder.name}.previous")
    if (folder / "complete").exists():
        shutil.rmtree(previous, ignore_errors=True)
        folder.rename(previous)
    shutil.rmtree(folder, ignore_errors=True)
    try:
        yield
        (folder / "complete").touch()
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        if previous.exists():
            previous.rename(folder)
        raise
    shutil.rmtree(previous, ignore_errors=True)


async def _from_conda_forge(tool: str, folder: Path, newer_than: Version, settings: Settings, ui: SetupUI) -> bool:
    name, gpu = Path(tool).name, bool(this_machine().gpu_memory)
    require_space({folder: 6 * GB if gpu else GB})
    offer = f"Install conda-forge's build of Ollama, which may be older, with {name} into {folder}"
    if not await consents(settings, ui, offer):
        return False
    package = f"ollama >{version_text(newer_than) or 0}"
    if not gpu:
        package += " cpu*"
    if name == "pixi":
        command = [tool, "global", "install", "--channel", "conda-forge", package]
    else:
        command = [tool, "create", "-qy", "--prefix", str(folder), "--override-channels", "-c", "conda-forge", package]
    environment = os.environ | {"PIXI_HOME": str(folder)}
    with _replacing(folder):
        finished = await run_process(command, folder.parent, environment, CONDA_SECONDS, 600)
        if finished.exit_code != 0:
            raise Unavailable(f"{name} could not install {package}:\n{finished.output.strip()}")
    return True


async def _from_makers(folder: Path, newer_than: Version, settings: Settings, ui: SetupUI) -> bool:
    names = archive_names(platform.system(), platform.machine(), this_machine().amd)
    offer = f"Download the newest Ollama from GitHub (up to {2 * len(names)} GB) into {folder}"
    if not await consents(settings, ui, offer):
        return False
    downloads = folder.parent / "downloads"
    async with web(RELEASE) as client:
        checksums = (await client.get(f"{RELEASE}/sha256sum.txt")).raise_for_status()
        if (latest := _release_of(checksums)) and latest <= newer_than:
            raise UpToDate(f"Ollama {version_text(newer_than)} is the newest release.")
        files = [await _published(client, name, checksums.text) for name in names]
        require_space({folder: sum(file.missing_bytes(downloads) + file.size * UNPACKED_RATIO for file in files)})
        archives = [await download(client, file, downloads, ui) for file in files]
    ui.say(f"Unpacking {gigabytes(sum(file.size for file in files))}.")
    with _replacing(folder):
        for archive in archives:
            await _unpack(archive, folder)
            archive.unlink()
    return True


def _release_of(response: httpx.Response) -> Version:
    """GitHub redirects a file of the latest release through an address with the release's tag."""
    paths = " ".join(step.url.path for step in (*response.history, response))
    tag = re.search(r"/download/v([\d.]+)/", paths)
    return parse_version(tag[1]) if tag else ()


def archive_names(system: str, machine: str, amd_gpu: bool) -> list[str]:
    """AMD's libraries come in a second archive, which is unpacked over the first."""
    if system == "Darwin":
        return ["ollama-darwin.tgz"]
    stem = f"ollama-linux-{ {'x86_64': 'amd64', 'aarch64': 'arm64'}.get(machine, machine) }"
    return [f"{stem}.tar.zst", *([f"{stem}-rocm.tar.zst"] if amd_gpu and machine == "x86_64" else [])]


async def _published(client: httpx.AsyncClient, name: str, checksums: str) -> RemoteFile:
    if not (line := next((line for line in checksums.splitlines() if line.endswith(name)), None)):
        raise Unavailable(f"Ollama's latest release has no checksum for {name}.")
    size = int((await client.head(f"{RELEASE}/{name}")).raise_for_status().headers["Content-Length"])
    return RemoteFile(f"{RELEASE}/{name}", name, size, checksum=line.split()[0])


async def _unpack(archive: Path, folder: Path) -> None:
    try:
        with tarfile.open(archive) as members:
            for member in members:
                await asyncio.to_thread(members.extract, member, folder, filter="data")
    except (tarfile.TarError, OSError) as error:
        raise Unavailable(f"{archive.name} cannot be unpacked: {error}.") from error
