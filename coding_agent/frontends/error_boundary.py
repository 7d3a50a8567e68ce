"""The error boundary: a user sees one message, and a bug's traceback goes to the log."""

import io
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path

from coding_agent.core.errors import AgentError, ToolError, UsageError
from coding_agent.frontends.plain import say
from coding_agent.storage.places import data_dir

FAILED = 1
WRONG_USAGE = 2
NOT_FINISHED = 3
INTERRUPTED = 130
MAX_LOG_BYTES = 1_000_000


def guarded(run: Callable[[], int]) -> int:
    """Run a front end, and return its exit status whatever happens."""
    _steady_streams()
    try:
        _start_log()
        return run()
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        say(f"coding-agent: {explain(error)}")
        return exit_status(error)


def explain(error: Exception) -> str:
    if isinstance(error, AgentError | ToolError):
        return str(error)
    logging.getLogger(__name__).error("Unexpected error", exc_info=error)
    logs = [handler.baseFilename for handler in logging.root.handlers if isinstance(handler, logging.FileHandler)]
    details = f" The details are in {logs[0]}" if logs else ""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}{f': {error.filename}' if error.filename else ''}.{details}"
    return f"This is a bug ({type(error).__name__}: {error}).{details}"


def exit_status(error: Exception) -> int:
    return WRONG_USAGE if isinstance(error, UsageError) else FAILED


def _start_log() -> None:
    """Libraries' warnings go there too, where they cannot tear the screen."""
    logging.raiseExceptions = False
    logging.captureWarnings(True)
    logging.root.addHandler(logging.NullHandler())
    file = data_dir() / "coding-agent.log"
    if file.exists() and file.stat().st_size > MAX_LOG_BYTES:
        file.replace(file.with_suffix(".log.old"))
    handler = logging.FileHandler(file, encoding="utf-8", errors="backslashreplace")
    handler.setFormatter(logging.Formatter("%(asctime)s %(process)d %(name)s: %(message)s"))
    logging.root.addHandler(handler)


def _steady_streams() -> None:
    """Neither a stream closed at launch nor one in a narrow encoding may end a run."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
        elif mode == "w" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
