"""Telling whether the sandbox made a command fail. It takes evidence: wrong guesses teach users to leave it."""

import os
import re
import sys
from collections.abc import Collection
from pathlib import Path

from coding_agent.workspace.running.redaction import setting_names
from coding_agent.workspace.sandbox import Sandbox

_READ_ONLY = re.compile(r"[Rr]ead-only file system|\bEROFS\b|^bwrap: ", re.MULTILINE)
_FORBIDDEN = re.compile(r"[Oo]peration not permitted|\bEPERM\b")  # All that macOS says, of a write or a connection.
_NAMES_A_FILE = re.compile(r"""[/'"]|: .*: """)
_BUSY = re.compile(r"Device or resource busy|\bEBUSY\b")  # What is mounted cannot be moved or removed.
_NO_NETWORK = re.compile(
    r"[Nn]etwork is unreachable|failure in name resolution|Could not resolve host|Name or service not known|dns error"
    r"|nodename nor servname|\b(EAI_AGAIN|ENOTFOUND|ENETUNREACH|UnknownHostException)\b"
)
_REFUSED = re.compile(r"[Cc]onnection refused|\bECONNREFUSED\b|Failed to connect|Could ?n.t connect")
_MISSING = re.compile(r"No such file|not found|does not exist|\bENOENT\b|cannot open|Cannot find")
_UNSET = re.compile(r"KeyError|missing|not (set|found|defined)|undefined|required|must be|unbound|unset", re.IGNORECASE)
_PATH = re.compile(r"[\w./@+-]+")
_MAX_PATHS = 20


def obstacle(
    sandbox: Sandbox, command: str, output: str, folder: Path, closed_ports: Collection[int], read_only: bool
) -> str:
    """What the sandbox was in the way of, or nothing."""
    lines = output.splitlines()
    if sandbox.state == "on" and (cause := _network_obstacle(command, output, closed_ports)):
        return cause
    was_write_refused = any(map(_is_refused_write, lines))
    if read_only and was_write_refused:
        return "The sandbox kept the project read-only for this command."
    if was_write_refused or _moves_a_pinned_file(sandbox, lines):
        return "The sandbox allows writes only in the project and /tmp, and not to .git or secret files."
    if hidden := sandbox.first_hidden(_existing_paths(lines, folder)):
        return f"The sandbox hides {hidden}, like the user's other files outside the project."
    return _hidden_setting(sandbox, lines)


def wants_network(output: str) -> bool:
    return bool(_NO_NETWORK.search(output) or _REFUSED.search(output))


def _is_refused_write(line: str) -> bool:
    if sys.platform == "darwin":
        return bool(_FORBIDDEN.search(line) and _NAMES_A_FILE.search(line))
    return bool(_READ_ONLY.search(line))


def _moves_a_pinned_file(sandbox: Sandbox, lines: list[str]) -> bool:
    busy = "\n".join(filter(_BUSY.search, lines))
    return bool(busy) and any(path.name in busy for path in sandbox.pinned_files())


def _hidden_setting(sandbox: Sandbox, lines: list[str]) -> str:
    unset = set(re.findall(r"\b[A-Z][A-Z\d_]{2,}\b", "\n".join(filter(_UNSET.search, lines))))
    if not unset:
        return ""
    for file in sandbox.hidden_files():
        if name := min(unset & setting_names(file), default=""):
            return f"The sandbox hides {file.name}, which sets {name}."
    return ""


def _network_obstacle(command: str, output: str, closed_ports: Collection[int]) -> str:
    if _NO_NETWORK.search(output):
        return "The sandbox has no network."
    if _REFUSED.search(output) or _FORBIDDEN.search(output) or not output.strip():  # `curl -s` fails in silence.
        named = re.findall(r"(?:localhost|127\.0\.0\.1|::1|\bport)\W{1,3}(\d{2,5})\b", f"{command}\n{output}")
        if port := next((port for port in named if int(port) in closed_ports), None):
            return f"The sandbox does not reach the machine's port {port}, only the ports of jobs."
    return ""


def _existing_paths(lines: list[str], folder: Path) -> list[Path]:
    names = dict.fromkeys(name for line in filter(_MISSING.search, lines) for name in _PATH.findall(line))
    paths = [Path(os.path.realpath(folder / name)) for name in names]  # A link in the project may lead out of it.
    return [path for path in paths if not path.is_relative_to(folder) and os.access(path, os.R_OK)][:_MAX_PATHS]
