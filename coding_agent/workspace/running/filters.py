"""Running a program that takes bytes on its input and answers on its output, as formatters and hooks do."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from coding_agent.workspace.running.processes import run_process
from coding_agent.workspace.text import MAX_FILE_BYTES

MAX_ERROR_BYTES = 20_000

# Files, since a pipe would block on a program that reads nothing, or whose child outlives it.
_REDIRECTED = 'exec <"$1" >"$2" && shift 2 && exec "$@"'


@dataclass(frozen=True)
class Filtered:
    exit_code: int | None  # None if it timed out.
    stdout: bytes | None  # None if it is over the limit for a file.
    stderr: str


async def run_filter(argv: Sequence[str], stdin: bytes, cwd: Path, env: Mapping[str, str], timeout: float) -> Filtered:
    with tempfile.TemporaryDirectory(prefix="coding-agent-filter-") as folder:
        source, sink = Path(folder, "stdin"), Path(folder, "stdout")
        source.write_bytes(stdin)
        sink.touch()
        shell = ["/bin/sh", "-c", _REDIRECTED, "sh", str(source), str(sink), *argv]
        finished = await run_process(shell, cwd, env, timeout, MAX_ERROR_BYTES)
        stdout = sink.read_bytes() if sink.stat().st_size <= MAX_FILE_BYTES else None
    return Filtered(finished.exit_code, stdout, finished.output.strip())
