"""Where weights come from: a GGUF file, a folder, or a repository on Hugging Face."""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path

import httpx

from coding_agent.core.errors import UsageError
from coding_agent.core.messages import Json
from coding_agent.setup.downloads import RemoteFile, Unavailable, download, web
from coding_agent.setup.ui import SetupUI
from coding_agent.storage.places import data_dir

REPOSITORY = re.compile(r"(?:(?:https://)?(?:huggingface|hf)\.co/)?(\w[\w.-]*/\w[\w.-]*)/?", re.ASCII)
QUANTIZATIONS = ("q4_k_m", "q4", "q5", "q6", "q8", "f16", "")
NOT_A_WHOLE_MODEL = re.compile(r"mmproj|-\d{5}-of-\d{5}")


@dataclass(frozen=True)
class Weights:
    origin: str
    local: tuple[Path, ...] = ()
    remote: tuple[RemoteFile, ...] = ()
    in_eight_bits: "Weights | None" = None  # The same model, if its repository has a Q8_0 file too.

    @property
    def name(self) -> str:
        """A name for the model that Ollama allows."""
        stem = re.sub(r"[.-]gguf$", "", Path(self.origin).name.lower())
        return re.sub(r"[^a-z0-9._-]+", "-", stem).strip("._-")[:80]

    @property
    def workshop(self) -> Path:
        """A folder of ours for downloads and conversions. It outlasts an interruption."""
        return data_dir() / "downloads" / hashlib.sha256(os.fsencode(self.origin)).hexdigest()[:16]

    @property
    def is_gguf(self) -> bool:
        names = [path.name for path in self.local] + [file.name for file in self.remote]
        return "config.json" not in names

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for path in self.local) + sum(file.size for file in self.remote)

    @property
    def missing_bytes(self) -> int:
        return sum(file.missing_bytes(self.workshop) for file in self.remote)

    async def fetch(self, ui: SetupUI, only_settings: bool = False) -> list[Path]:
        """The files, or only the small ones that describe the model."""
        if not self.remote:
            return list(self.local)
        async with _hub() as client:
            wanted = (file for file in self.remote if file.name.endswith(".json") or not only_settings)
            return [await download(client, file, self.workshop, ui) for file in wanted]


async def find_weights(text: str) -> Weights:
    path = Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    if text and path.is_dir():
        names = _wanted((child.name for child in path.iterdir() if child.is_file()), text)
        return Weights(str(path.resolve()), local=tuple(path / name for name in names))
    if path.is_file():
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise UsageError(f"{text} is not a GGUF file. For safetensors, give their folder.")
        return Weights(str(path), local=(path,))
    if not text.endswith(".gguf") and (match := REPOSITORY.fullmatch(text)):
        return await from_hub(match[1])
    raise UsageError(f"{text!r} is no file or folder, nor a Hugging Face repository such as OWNER/NAME.")


async def from_hub(repository: str) -> Weights:
    """List the repository. Nothing of it is downloaded yet."""
    try:
        async with _hub() as client:
            listing = (await client.get(f"{_endpoint()}/api/models/{repository}/tree/main")).raise_for_status().json()
    except (Unavailable, ValueError) as problem:
        advice = "Check its name and the network. A gated model needs HF_TOKEN."
        raise Unavailable(f"Cannot list {repository}: {problem} {advice}") from problem
    entries = {entry["path"]: entry for entry in listing if entry["type"] == "file" and "/" not in entry["path"]}
    files = tuple(_file(repository, entries[name]) for name in _wanted(entries, repository))
    eight_bit_name = re.sub(r"q4\w*", "q8_0", files[0].name.lower())
    eight_bit = next((entry for name, entry in entries.items() if name.lower() == eight_bit_name), None)
    if "q4" not in files[0].name.lower() or eight_bit is None:
        return Weights(repository, remote=files)
    return Weights(repository, remote=files, in_eight_bits=Weights(repository, remote=(_file(repository, eight_bit),)))


def _wanted(names: Iterable[str], origin: str) -> list[str]:
    """Choose one GGUF file, or else the safetensors and their settings. Never code, and never pickles."""
    names = sorted(names)
    whole = [name for name in names if name.endswith(".gguf") and not NOT_A_WHOLE_MODEL.search(name)]
    if best := next((name for kind in QUANTIZATIONS for name in whole if kind in name.lower()), None):
        return [best]
    weights = [name for name in names if name.startswith("model") and name.endswith(".safetensors")]
    if not weights or "config.json" not in names:
        raise UsageError(f"{origin} holds neither a whole GGUF file, nor safetensors with a config.json.")
    return weights + [name for name in names if name.endswith((".json", ".jinja")) or name == "tokenizer.model"]


def _file(repository: str, entry: Json) -> RemoteFile:
    url = f"{_endpoint()}/{repository}/resolve/main/{entry['path']}"
    if large := entry.get("lfs"):
        return RemoteFile(url, entry["path"], entry["size"], large["oid"])
    return RemoteFile(url, entry["path"], entry["size"], entry["oid"], algorithm="git")


def _endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def _hub() -> AbstractAsyncContextManager[httpx.AsyncClient]:
    token = os.environ.get("HF_TOKEN")
    return web(_endpoint(), {"Authorization": f"Bearer {token}"} if token else None)
