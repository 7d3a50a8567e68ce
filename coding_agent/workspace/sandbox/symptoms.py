"""Telling from a failed command's output whether the sandbox was the cause."""

import os
import re
from pathlib import Path

_WRITE = re.compile(
    r"Read-only file system|EROFS|Device or resource busy|Operation not permitted|^bwrap: ", re.I | re.M
)
_NETWORK = re.compile(
    r"Network is unreachable|failure in name resolution|Could not resolve host|Name or service not known|dns error"
    r"|nodename nor servname|Connection refused|EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED|UnknownHostException",
    re.IGNORECASE,
)
_MISSING = re.compile(r"No such file|not found|ENOENT|cannot open", re.IGNORECASE)
_PATH = re.compile(r"(?<![\w./])(?:\.\.)?/[\w./@+-]+")


def obstacle(output: str, root: Path, network: bool) -> str:
    """What the sandbox seems to have been in the way of, or nothing."""
    if _WRITE.search(output):
        return "The sandbox allows writes only in the project and /tmp, and not to .git or secret files."
    if not network and _NETWORK.search(output):
        return "The sandbox has no network."
    for line in filter(_MISSING.search, output.splitlines()):
        # A line may start with the program that complains.
        paths = [Path(os.path.normpath(root / path)) for path in _PATH.findall(line.partition(":")[2])]
        if any(not path.is_relative_to(root) and os.access(path, os.F_OK) for path in paths):
            return "The sandbox hides the user's files outside the project."
    return ""
