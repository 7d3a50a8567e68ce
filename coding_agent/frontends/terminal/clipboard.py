"""Putting text on the user's clipboard."""

import base64
import os
import shutil
import subprocess
from contextlib import suppress

TIMEOUT = 5
# Each with the variable that shows it to have a clipboard to write to, if it needs one.
_PROGRAMS = {
    "pbcopy": "",
    "wl-copy": "WAYLAND_DISPLAY",
    "xclip -selection clipboard": "DISPLAY",
    "xsel --clipboard --input": "DISPLAY",
    "tmux load-buffer -w -": "TMUX",
}


def copy_by_program(text: str) -> bool:
    """Return whether a program on this machine took the text."""
    for command, variable in _PROGRAMS.items():
        argv = command.split()
        if (variable and not os.environ.get(variable)) or not shutil.which(argv[0]):
            continue
        with suppress(OSError, subprocess.SubprocessError):
            nowhere = subprocess.DEVNULL  # Some stay on to serve the clipboard, and would hold a pipe open.
            subprocess.run(argv, input=text.encode(), stdout=nowhere, stderr=nowhere, timeout=TIMEOUT, check=True)
            return True
    return False


def copy_request(text: str) -> str:
    """The OSC 52 sequence that asks the terminal itself to copy, which also works over SSH."""
    return f"\x1b]52;c;{base64.b64encode(text.encode()).decode()}\x1b\\"
