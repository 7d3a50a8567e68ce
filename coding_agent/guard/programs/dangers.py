"""Commands that destroy work, and those that wreck the machine."""

import os
import re
from pathlib import Path

from coding_agent.guard.programs.git import Git
from coding_agent.guard.programs.options import split
from coding_agent.guard.shell.parts import Invocation

# Other languages are not parsed. This catches the usual mistakes, and the sandbox and undo stand behind it.
DESTRUCTIVE_CODE = re.compile(r"rmtree|remove_tree|rm_rf?\b|rmSync|\brm\W+-\w*[rR]|\bgit\W+(reset\W+--hard|clean)")

_FORMATTERS = re.compile(r"mkfs(\..+)?|mke2fs|mkswap|wipefs|blkdiscard|newfs.*")
_HARMLESS_DEVICE = re.compile(r"/dev/(null|zero|full|u?random|tty|std(in|out|err)|fd/\d+|(shm|tcp|udp)/.*)")
_SYSTEM = "bin boot dev etc home lib lib64 opt root sbin usr var Applications Library System Users"
_BY_PROGRAM = {
    "shred truncate": "it destroys the content of files",
    "pkill killall fuser kill-port": "it ends processes by name, perhaps the user's. To stop a job, run `kill %ID`",
    "sudo doas su pkexec": "it runs as another user",
    "shutdown reboot halt poweroff fdisk sfdisk parted crontab": "it changes the machine",
    "dropdb": "it deletes a database",
}
_BY_SUBCOMMAND = {
    "docker podman": "rm rmi prune",
    "kubectl helm": "delete uninstall",
    "terraform tofu pulumi": "destroy apply",
    "npm pnpm yarn cargo poetry uv twine gem": "publish unpublish upload yank",
}


def is_device(path: str) -> bool:
    normal = "/" + os.path.normpath(path).lstrip("/") if path.startswith("/") else ""
    return normal.startswith("/dev/") and not _HARMLESS_DEVICE.fullmatch(normal)


def wreckage(call: Invocation) -> str:
    """Why nobody may approve the command, or nothing."""
    arguments = split(call.texts[1:])
    if _FORMATTERS.fullmatch(call.program):
        return "it erases a disk"
    targets = {
        "dd": [text.removeprefix("of=") for text in call.texts if text.startswith("of=")],
        "cp": arguments.operands[-1:],
        "shred": arguments.operands,
        "tee": arguments.operands,
    }
    if any(is_device(target) for target in targets.get(call.program, [])):
        return "it overwrites a device"
    is_sweeping = call.program in ("rm", "chmod", "chown", "chgrp") and arguments.has("-r -R --recursive")
    if is_sweeping and any(_is_vital(operand, call) for operand in arguments.operands):
        return "it would wreck the system or the home folder"
    if call.program == "find" and call.texts[2:] == ["-delete"] and _is_vital(call.texts[1], call):
        return "it would wreck the system or the home folder"
    return ""


def destruction(call: Invocation, sandboxed: bool) -> str:
    """Why the command needs an approval every time, or nothing."""
    for programs, reason in _BY_PROGRAM.items():
        if call.program in programs.split():
            return reason
    operands = split(call.texts[1:]).operands
    for programs, subcommands in _BY_SUBCOMMAND.items():
        if call.program in programs.split() and set(operands[:2]) & set(subcommands.split()):
            return "it cannot be undone"
    if call.program == "git":
        return _git_destruction(call)
    # In the sandbox, a variable can name only a process of this same command.
    own_process = r'%\d*|"?\$(!|\w+)"?' if sandboxed else r'%\d*|"?\$!"?'
    if call.program == "kill" and not (operands and all(re.fullmatch(own_process, text) for text in operands)):
        return "it ends a process, perhaps the user's. To stop a job, run `kill %ID`"
    return "it deletes or overwrites files wholesale" if _is_wholesale(call) else ""


def _git_destruction(call: Invocation) -> str:
    git = Git.of(call.texts[1:])
    if git.discards():
        return "it can discard uncommitted work or history"
    if git.runs_programs():
        return "it can make git run any program"
    computed = {word.text for word in call.words if not word.known}
    if git.subcommand in computed or (computed and git.writes() and git.subcommand not in ("add", "commit")):
        return "its arguments are computed, so it may discard work"
    return ""


def _is_wholesale(call: Invocation) -> bool:
    arguments = split(call.texts[1:])
    if call.program in ("rm", "unlink"):
        return arguments.has("-r -R --recursive") or any(word.pattern or not word.known for word in call.words)
    if call.program in ("chmod", "chown", "chgrp"):
        return arguments.has("-R --recursive")
    signs = {"find": ("-delete",), "rsync": ("--del", "--remove-source"), "dd": ("of=",), "rimraf": ("",)}
    return any(text.startswith(signs.get(call.program, ())) for text in call.texts[1:])


def _is_vital(operand: str, call: Invocation) -> bool:
    home = Path.home().resolve()
    vital = {home, *home.parents, *(Path("/", name).resolve() for name in _SYSTEM.split())}
    whole = re.sub(r"(^|/)\*+/?$", r"\1.", operand).replace("\0", "")
    folders = [Path("/")] if whole.startswith("/") else [folder for folder in call.folders if folder]
    return bool(whole) and any(Path(os.path.realpath(folder / whole)) in vital for folder in folders)
