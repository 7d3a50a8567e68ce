"""Runs a server for as long as any agent holds a shared lock on a file: `keeper.py LOCK_FILE COMMAND...`.

As a process of its own, it lets two agents share the server, and still stops it if the last one is killed.
"""

import fcntl
import os
import subprocess
import sys
import threading
from pathlib import Path

GRACE_SECONDS = 10


def keep(lock_file: Path, command: list[str]) -> int:
    server = subprocess.Popen(command)
    threading.Thread(target=_stop_when_unused, args=(lock_file, server), daemon=True).start()
    return server.wait()


def _stop_when_unused(lock_file: Path, server: subprocess.Popen[bytes]) -> None:
    # The lock is held until we exit, so that a new agent waits for the port to be free.
    fcntl.flock(os.open(lock_file, os.O_RDONLY), fcntl.LOCK_EX)
    server.terminate()
    try:
        server.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        server.kill()


if __name__ == "__main__":
    sys.exit(keep(Path(sys.argv[1]), sys.argv[2:]))
