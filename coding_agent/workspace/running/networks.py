"""The machine's network and those of sandboxes, as the agent reaches them.

Each sandboxed command has a network of its own. A socket belongs to the network that it was made in, whoever holds it,
so a small helper in each sandbox hands out new sockets, and the agent listens and connects with them.
"""

import os
import re
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_ANSWER_SECONDS = 10
IPV4, IPV6 = "127.0.0.1", "::1"
_ADDRESSES = {"0" * 32: (IPV6, IPV4), "0" * 24 + "01000000": (IPV6,)}  # As /proc/net/tcp6 writes `::` and `::1`.

# It holds the command back until it gets "g", and then goes on answering in the background.
_HELPER = """
import os, socket, sys
agent = socket.socket(fileno=int(sys.argv[1]))
while request := agent.recv(16):
    try:
        if request == b"g" and os.fork():
            break
        if request.isdigit():
            with socket.socket(int(request)) as made:
                socket.send_fds(agent, [b"."], [made.fileno()])
            continue
        tables = [name for name in ("/proc/net/tcp", "/proc/net/tcp6") if os.path.exists(name)]
        agent.send(b"\\n" + b"".join(row for name in tables for row in open(name, "rb") if b" 0A " in row)[:60000])
    except OSError:
        agent.send(b"!")
"""


@dataclass(frozen=True)
class Listening:
    port: int
    addresses: tuple[str, ...]  # Where to connect.
    inode: str


class HostNetwork:
    """The machine's own. With a session, it shows only the ports of that job."""

    def __init__(self, session: int | None = None) -> None:
        self._session = session

    def new_socket(self, family: int) -> socket.socket:
        return socket.socket(family)

    def listening(self) -> list[Listening]:
        if sys.platform == "darwin":
            return [Listening(port, (IPV4, IPV6), "") for port in sorted(self._ports_on_macos())]
        tables = [path.read_text() for path in map(Path, ("/proc/net/tcp", "/proc/net/tcp6")) if path.exists()]
        found = _parse("".join(tables))
        held = self._descriptors() if self._session and found else None
        return [entry for entry in found if held is None or f"socket:[{entry.inode}]" in held]

    def _ports_on_macos(self) -> set[int]:
        """Return the ports that are listened on.

        Only netstat sees the servers of other users, and only lsof tells whose a port is.
        """
        if self._session is None:
            table = program_output("/usr/sbin/netstat", "-an", "-p", "tcp")
            return set(map(int, re.findall(r"\.(\d+) +\*\.\* +LISTEN", table)))
        names = program_output("/usr/sbin/lsof", "-nP", "-a", "-g", str(self._session), "-iTCP", "-sTCP:LISTEN", "-Fn")
        return set(map(int, re.findall(r"^n.*:(\d+)$", names, re.MULTILINE)))

    def _descriptors(self) -> set[str]:
        held = set()
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.getsid(int(process.name)) != self._session:
                    continue
                for descriptor in (process / "fd").iterdir():
                    with suppress(OSError):
                        held.add(str(descriptor.readlink()))
        return held


class PrivateNetwork:
    """That of one sandboxed command. Its methods wait for the helper, and raise OSError once that is gone."""

    def __init__(self) -> None:
        self._helper, self.far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._helper.settimeout(_ANSWER_SECONDS)
        self._turn = threading.Lock()

    def with_helper(self, argv: Sequence[str]) -> list[str]:
        script = '"$1" -I -S -c "$2" "$3" >/dev/null 2>&1; shift 3; exec "$@"'
        return [
            "/bin/sh",
            "-c",
            script,
            "sh",
            os.path.realpath(sys.executable),
            _HELPER,
            str(self.far_end.fileno()),
            *argv,
        ]

    def release_command(self) -> None:
        self._ask(b"g")

    def new_socket(self, family: int) -> socket.socket:
        _, descriptors = self._ask(b"%d" % family)
        if not descriptors:
            raise OSError("The sandbox has no socket of this family.")
        return socket.socket(fileno=descriptors[0])

    def listening(self) -> list[Listening]:
        return _parse(self._ask(b"l")[0].decode(errors="replace"))

    def close(self) -> None:
        with suppress(OSError):
            self._helper.shutdown(socket.SHUT_RDWR)  # Wakes a thread that is waiting for an answer.
        self._helper.close()
        self.far_end.close()

    def _ask(self, request: bytes) -> tuple[bytes, list[int]]:
        with self._turn:
            try:
                self._helper.send(request)
                answer, descriptors, _, _ = socket.recv_fds(self._helper, 2**16, 1)
            except TimeoutError:
                self.close()  # A late answer would be taken for that to the next request.
                raise
        return answer, descriptors


Network = HostNetwork | PrivateNetwork


def program_output(*argv: str) -> str:
    """What one of the system's own programs prints, or nothing if it cannot be run."""
    with suppress(OSError, subprocess.TimeoutExpired):
        return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=10).stdout
    return ""


def _parse(table: str) -> list[Listening]:
    found = []
    for row in map(str.split, table.splitlines()):
        if len(row) > 9 and row[3] == "0A":
            address, _, port = row[1].partition(":")
            found.append(Listening(int(port, 16), _ADDRESSES.get(address, (IPV4,)), row[9]))
    return found
